// The units of work that the pool runs, on a worker or on the main thread.
import type { CodeJob, CodeJobResult, ScanContext } from "./code/context.ts";
import { runCodeJob } from "./code/jobs.ts";
import { isTestDataPath } from "./formats/file-names.ts";
import { type DiskFile, type DiskFileResult, measureIrrelevantFile, scanDiskFile } from "./scan-disk-file.ts";
import { FileSource } from "./sources/disk/file-source.ts";

/** A larger file is left to the main thread, which splits it into `code-job` tasks. */
export const MAX_BATCHED_FILE_BYTES = 8 * 2 ** 20;

export interface FileBatch {
  readonly paths: readonly DiskFile["path"][];
  /** The length of the scanned directory's path, which each of `paths` starts with. */
  readonly rootLength: number;
}

export interface FileBatchResult {
  /** The files that have a result, or that were too large to scan. */
  readonly files: readonly (readonly [DiskFile, DiskFileResult])[];
  /** The total size of the others. */
  readonly irrelevantBytes: number;
}

export type Task =
  | ({ readonly kind: "scan-files" } & FileBatch)
  | { readonly kind: "code-job"; readonly descriptor: number; readonly size: number; readonly job: CodeJob };

/** Passes each file of a batch that may have a result to `scanFile`. */
export async function scanBatch(
  { paths, rootLength }: FileBatch,
  { settings, hooks }: ScanContext,
  scanFile: (file: DiskFile) => Promise<DiskFileResult>,
): Promise<FileBatchResult> {
  const files: [DiskFile, DiskFileResult][] = [];
  let irrelevantBytes = 0;
  for (const path of paths) {
    const pause = hooks.checkpoint?.();
    if (pause) await pause;
    const size = measureIrrelevantFile(path, settings);
    irrelevantBytes += size ?? 0;
    if (size !== undefined) continue;
    const file = { path, isTestData: isTestDataPath(Buffer.from(path).toString().slice(rootLength)) };
    files.push([file, await scanFile(file)]);
  }
  return { files, irrelevantBytes };
}

export function runTask(task: Task, context: ScanContext): Promise<FileBatchResult | CodeJobResult> {
  return task.kind === "code-job"
    ? runCodeJob(new FileSource(task.descriptor, task.size), task.job, context)
    : scanBatch(task, context, (file) =>
        scanDiskFile(file, context, ({ size }) => size <= MAX_BATCHED_FILE_BYTES),
      );
}
