import type { ByteSource } from "@smkit/image";
import type { ScanHooks, ScanSettings } from "./code/context.ts";
import { readCodeFile } from "./code/read-code.ts";
import { classifyFile } from "./formats/classify.ts";
import { toReadError } from "./model/errors.ts";
import { createEmptyFile, type FileLocation, getInnermostPath, type LocatedFile } from "./model/location.ts";

export interface ScanFileOptions {
  readonly location: FileLocation;
  readonly settings?: ScanSettings;
  readonly hooks?: ScanHooks;
  /** The user named this file, so it is searched to its end, and any reason that it cannot be read is reported. */
  readonly isNamed?: boolean;
  /** The file is in a test directory, where corrupt archives are expected. */
  readonly isTestData?: boolean;
}

export interface FileScan {
  /** The file itself if it is a binary, an image, a bundle or unreadable. For an archive, each such member. */
  readonly files: readonly LocatedFile[];
  readonly isArchive: boolean;
  /** The number of regular files in the archive, of any kind and at any depth. */
  readonly memberCount: number;
}

const DEFAULT_SETTINGS: ScanSettings = {};

/** Scans one file, which may be an archive. It keeps no state and returns plain data, so any thread can run it. */
export async function scanFile(source: ByteSource, options: ScanFileOptions): Promise<FileScan> {
  const { location, settings = DEFAULT_SETTINGS, hooks = {}, isNamed = false, isTestData = false } = options;
  const context = { settings, hooks };
  const path = getInnermostPath(location);
  const { code, archive, error } = classifyFile(source, { path, isNamed, isTestData, isDecompressed: false });
  const file = error
    ? createEmptyFile(location, "other", source.size, [toReadError(error)])
    : code && (await readCodeFile(code, source, location, context));
  const files = file ? [file] : [];
  if (!archive) return { files, isArchive: false, memberCount: 0 };
  const { scanArchive } = await import("./scan-archive.ts");
  const members = await scanArchive(source, archive, { location, isNamed, isTestData }, context);
  return { files: [...files, ...members.files], isArchive: true, memberCount: members.memberCount };
}
