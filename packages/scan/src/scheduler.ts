import { availableParallelism } from "node:os";
import type { CodeJobResult, ScanContext, ScanHooks } from "./code/context.ts";
import { LIBRARY_NAME } from "./formats/file-names.ts";
import type { ExtractedCode, ScanOptions } from "./model/types.ts";
import { type DiskFile, type DiskFileInfo, type DiskFileResult, scanDiskFile } from "./scan-disk-file.ts";
import { markVisited, type RawPath } from "./sources/disk/directory-walker.ts";
import { FileSource } from "./sources/disk/file-source.ts";
import { type FileBatchResult, MAX_BATCHED_FILE_BYTES, runTask, scanBatch, type Task } from "./tasks.ts";
import { WorkerPool } from "./workers/pool.ts";
import { ProgressTracker } from "./workers/progress.ts";
import { Semaphore } from "./workers/semaphore.ts";

/** Each thread takes memory, and past this many the main thread cannot keep them supplied. */
const MAX_DEFAULT_THREADS = 16;
/** Each large file in progress may be an archive that buffers a member. */
const MAX_CONCURRENT_FILES = 8;
/** A library buffers nothing, and with many in progress no thread waits for the last job of one. */
const MAX_CONCURRENT_LIBRARIES = 32;
const FILES_PER_BATCH = 128;
/** Estimates that decide only when a worker starts, and which thread runs a task. */
const MS_PER_FILE = 0.03;
const DECODED_BYTES_PER_MS = 1_000_000;
/** The size from which a worker starts while the main thread is still listing the file. */
const PRESTART_FILE_BYTES = 128 * 2 ** 20;

export interface DirectoryResult {
  /** The files that have a result, each with its path. */
  readonly files: readonly (readonly [path: string, result: DiskFileResult])[];
  /** The number of the others. */
  readonly irrelevantCount: number;
}

/** Distributes the files of one scan over threads. Results are returned in the order of the input. */
export class Scheduler implements AsyncDisposable {
  readonly tracker: ProgressTracker;
  readonly threadCount: number;
  readonly #context: ScanContext;
  readonly #pool: WorkerPool<Task>;
  readonly #filePermits: Semaphore;
  readonly #libraryPermits: Semaphore;

  constructor(options: ScanOptions) {
    const { depth = "verdicts", machines = [], embedded = false, extract } = options;
    const { threads = Math.min(availableParallelism(), MAX_DEFAULT_THREADS) } = options;
    if (!Number.isInteger(threads) || threads < 1)
      throw new RangeError(`threads must be a positive integer, not ${threads}.`);
    // `extract` is called in the order of the results, so it needs a sequential scan.
    this.threadCount = extract ? 1 : threads;
    this.tracker = new ProgressTracker(options, (error) => this.#pool.fail(error));
    const callExtract = async (code: ExtractedCode): Promise<void> => {
      try {
        await extract!(code);
      } catch (cause) {
        throw this.tracker.abort(cause);
      }
    };
    const settings = {
      depth,
      machines,
      embedded,
      compressedSizes: options.compressedSizes,
      exclude: options.exclude,
    };
    this.#context = {
      settings,
      hooks: { checkpoint: this.tracker.checkpoint, extract: extract && callExtract },
    };
    this.#filePermits = new Semaphore(Math.min(2 * this.threadCount, MAX_CONCURRENT_FILES));
    this.#libraryPermits = new Semaphore(MAX_CONCURRENT_LIBRARIES);
    this.#pool = new WorkerPool({
      threadCount: this.threadCount,
      getScript: () => new URL("./scan-worker.js", import.meta.url),
      workerData: settings,
      // A search is one long task, and the images that it finds lead to more.
      isUrgent: (task) => task.kind === "code-job" && task.job.kind === "search-data",
      runTask: (task) => runTask(task, this.#context),
    });
  }

  /** Scans `file` on the main thread, which hands parts of a large binary to the pool. */
  scanFile(
    file: DiskFile,
    shouldScan: (info: DiskFileInfo) => boolean = () => true,
  ): Promise<DiskFileResult> {
    return this.#driveFile(file, (info) => {
      if (!shouldScan(info)) return false;
      this.tracker.progress.totalBytes += info.size;
      return true;
    });
  }

  /** Scans each of the `paths` under `root` once: a later name of the same file gets a result without `scan`. */
  async scanFiles(root: string, paths: Iterator<RawPath>): Promise<DirectoryResult> {
    const { progress } = this.tracker;
    const visitedIds = new Set<string>();
    const isNew = (info: DiskFileInfo | undefined): boolean => markVisited(visitedIds, info?.fileId);
    const filePaths: string[] = [];
    const results: (DiskFileResult | Promise<DiskFileResult>)[] = [];
    let irrelevantCount = 0;

    const completeResult = (
      file: DiskFile,
      { info, scan }: DiskFileResult,
    ): DiskFileResult | Promise<DiskFileResult> => {
      if (!isNew(info)) return { info, scan: undefined };
      progress.totalBytes += info?.size ?? 0;
      if (scan) return this.#recordProgress({ info, scan });
      const result = this.#driveFile(file, () => true);
      result.catch((error: unknown) => this.tracker.abort(error));
      return result;
    };
    const addBatch = (batchPaths: readonly RawPath[], { files, irrelevantBytes }: FileBatchResult): void => {
      irrelevantCount += batchPaths.length - files.length;
      progress.path = batchPaths.at(-1)!.toString();
      progress.files += batchPaths.length - files.length;
      progress.bytes += irrelevantBytes;
      progress.totalBytes += irrelevantBytes;
      for (const [file, result] of files) {
        filePaths.push(Buffer.from(file.path).toString());
        results.push(this.threadCount === 1 ? result : completeResult(file, result));
      }
    };
    // Results are added in order while the walk goes on, so that large files start early.
    let previousBatch = Promise.resolve();
    for (let next; (next = takeBatch(paths)).length > 0; await this.tracker.checkpoint()) {
      const task = { kind: "scan-files", paths: next, rootLength: root.length } as const;
      if (this.threadCount === 1) {
        addBatch(next, await scanBatch(task, this.#context, (file) => this.scanFile(file, isNew)));
        continue;
      }
      const batchResult = this.#pool.submit<FileBatchResult>(task, MS_PER_FILE * next.length);
      previousBatch = previousBatch.then(async () => {
        addBatch(task.paths, await batchResult);
        await this.tracker.checkpoint();
      });
      previousBatch.catch((error: unknown) => this.tracker.abort(error));
    }
    await previousBatch;
    const files = await Array.fromAsync(results, (result, index) => [filePaths[index]!, result] as const);
    return { files, irrelevantCount };
  }

  /** Creates a context for the main thread, which hands parts of a large binary to the pool. */
  createContext({
    onBytesRead,
    maxWorkerCount,
  }: Pick<ScanHooks, "onBytesRead"> & { maxWorkerCount?: number } = {}): ScanContext {
    const submitJob: ScanHooks["submitJob"] = (source, job, byteCount) => {
      if (this.threadCount === 1 || !(source instanceof FileSource) || source.size <= MAX_BATCHED_FILE_BYTES)
        return undefined;
      const task: Task = { kind: "code-job", descriptor: source.descriptor, size: source.size, job };
      return this.#pool.submit<CodeJobResult>(task, byteCount / DECODED_BYTES_PER_MS, maxWorkerCount);
    };
    return { ...this.#context, hooks: { ...this.#context.hooks, onBytesRead, submitJob } };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#pool[Symbol.asyncDispose]();
    await Promise.all([this.#filePermits.waitUntilIdle(), this.#libraryPermits.waitUntilIdle()]);
  }

  #recordProgress(result: DiskFileResult): DiskFileResult {
    const { progress } = this.tracker;
    progress.files += 1 + (result.scan?.memberCount ?? 0);
    progress.bytes += result.info?.size ?? 0;
    return result;
  }

  #driveFile(file: DiskFile, shouldScan: (info: DiskFileInfo) => boolean): Promise<DiskFileResult> {
    const path = Buffer.from(file.path).toString();
    const permits = LIBRARY_NAME.test(path) ? this.#libraryPermits : this.#filePermits;
    return permits.runWithPermit(async () => {
      await this.tracker.checkpoint();
      const { progress } = this.tracker;

      let remainingBytes = 0;
      const onBytesRead = (byteCount: number): void => {
        progress.bytes += Math.min(byteCount, remainingBytes);
        remainingBytes = Math.max(0, remainingBytes - byteCount);
      };
      const context = this.createContext({ onBytesRead });
      const result = await scanDiskFile(file, context, (info) => {
        if (!shouldScan(info)) return false;
        if (info.size >= PRESTART_FILE_BYTES) this.#pool.startFirstWorker();
        progress.path = path;
        progress.files++;
        remainingBytes = info.size;
        return true;
      });
      onBytesRead(remainingBytes);
      progress.files += result.scan?.memberCount ?? 0;
      return result;
    });
  }
}

function takeBatch(paths: Iterator<RawPath>): RawPath[] {
  const batch: RawPath[] = [];
  for (let next; batch.length < FILES_PER_BATCH && !(next = paths.next()).done;) batch.push(next.value);
  return batch;
}
