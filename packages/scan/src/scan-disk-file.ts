import { closeSync, constants, fstatSync, openSync } from "node:fs";
import type { ScanContext, ScanSettings } from "./code/context.ts";
import { classifyFile } from "./formats/classify.ts";
import { HEAD_BYTES } from "./formats/detect.ts";
import { InputError, toReadError } from "./model/errors.ts";
import { findExcludedFile } from "./model/excluded.ts";
import { createEmptyFile } from "./model/location.ts";
import { type FileScan, scanFile } from "./scan-file.ts";
import { getFileId, type RawPath } from "./sources/disk/directory-walker.ts";
import { FileSource } from "./sources/disk/file-source.ts";

export interface DiskFile {
  /** Bytes where the name is not UTF-8. */
  readonly path: string | Uint8Array;
  readonly isNamed?: boolean;
  readonly isTestData?: boolean;
}

export interface DiskFileInfo {
  readonly size: number;
  /** All names of one file share it. */
  readonly fileId: string | undefined;
}

export interface DiskFileResult {
  /** Absent if the file was excluded, or could not be opened. */
  readonly info: DiskFileInfo | undefined;
  /** Absent if `shouldScan` returned false. */
  readonly scan: FileScan | undefined;
}

/** Without O_NONBLOCK, opening a pipe that has no writer would hang the scan. */
const OPEN_FLAGS = constants.O_RDONLY | (constants.O_NONBLOCK ?? 0);

let headBuffer: Uint8Array | undefined;

function toRawPath(path: DiskFile["path"]): RawPath {
  return typeof path === "string" ? path : Buffer.from(path);
}

/**
 * Returns the size of the file at `path` if `scanDiskFile` would find nothing in it, as for nearly all of a directory.
 * It is several times faster, since it is synchronous and creates no result.
 */
export function measureIrrelevantFile(path: DiskFile["path"], { exclude }: ScanSettings): number | undefined {
  const rawPath = toRawPath(path);
  const file = { path: rawPath.toString(), isNamed: false, isTestData: false, isDecompressed: false };
  if (exclude && findExcludedFile({ path: file.path, members: [] }, exclude)) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(rawPath, OPEN_FLAGS);
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return undefined;
    const source = new FileSource(descriptor, stats.size, (headBuffer ??= new Uint8Array(HEAD_BYTES)));
    const { code, archive, error } = classifyFile(source, file);
    return code || archive || error ? undefined : stats.size;
  } catch {
    return undefined; // `scanDiskFile` reports the error.
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Opens and scans one file. An error in opening or reading it becomes its `damage`. */
export async function scanDiskFile(
  { path, isNamed = false, isTestData = false }: DiskFile,
  { settings, hooks }: ScanContext,
  shouldScan: (info: DiskFileInfo) => boolean,
): Promise<DiskFileResult> {
  const rawPath = toRawPath(path);
  const location = { path: rawPath.toString(), members: [] };
  const excludedFile = findExcludedFile(location, settings.exclude);
  if (excludedFile)
    return { info: undefined, scan: { files: [excludedFile], isArchive: false, memberCount: 0 } };
  let descriptor: number | undefined;
  let info: DiskFileInfo | undefined;
  try {
    descriptor = openSync(rawPath, OPEN_FLAGS);
    const stats = fstatSync(descriptor);
    if (!stats.isFile())
      throw new InputError(
        "unsupported",
        "The path is a device or a pipe. Save its bytes to a file, and pass that.",
      );
    info = { size: stats.size, fileId: getFileId(stats) };
    if (!shouldScan(info)) return { info, scan: undefined };
    const source = new FileSource(descriptor, stats.size);
    return { info, scan: await scanFile(source, { location, settings, hooks, isNamed, isTestData }) };
  } catch (error) {
    const file = createEmptyFile(location, "other", info?.size ?? 0, [toReadError(error)]);
    return { info, scan: { files: [file], isArchive: false, memberCount: 0 } };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
