import type { ByteSource } from "@smkit/image";
import type { InputError } from "../model/errors.ts";
import { findAppendedZip, mayHaveAppendedZip, readTail } from "./appended-zip.ts";
import {
  type ArchiveFormat,
  type CodeFormat,
  detectFormat,
  detectFormatAfterComment,
  HEAD_BYTES,
  isArchive,
  readBuffer,
} from "./detect.ts";
import { mayHaveImageArray } from "./image-arrays.ts";
import { createUnsupportedError, findUnknownFileError, type FileContext } from "./unknown.ts";

/** How to read a file. One with no field set contains no device code. A self-extracting program has two. */
export interface Classification {
  readonly code?: Exclude<CodeFormat, "commented">;
  /** `start` is the position that the archive's offsets are relative to. */
  readonly archive?: { readonly format: ArchiveFormat; readonly start: number };
  /** Why the file, or a part of it, cannot be read. */
  readonly error?: InputError;
}

/** An AppImage is an ELF program with this marker in its header's padding, followed by a SquashFS image. */
const APP_IMAGE_MARKER = "AI\x02";

export function classifyFile(source: ByteSource, file: FileContext): Classification {
  const { path, isNamed } = file;
  const head = readBuffer(source, 0, HEAD_BYTES);
  const text = head.toString("latin1");
  const format = detectFormat(head, path, text);
  if (isArchive(format)) return { archive: { format, start: 0 } };
  const code = format === "commented" ? detectFormatAfterComment(source, path) : format;
  const isScript = text.startsWith("#!");
  const zipStart = findAppendedZip(
    source,
    text,
    source.size > HEAD_BYTES && !code && mayHaveAppendedZip(text, path),
  );
  if (zipStart !== undefined)
    return { ...(code === "binary" && { code }), archive: { format: "zip", start: zipStart } };
  if (code === "binary" && text.startsWith(APP_IMAGE_MARKER, 8))
    return { error: createUnsupportedError("an AppImage") };
  const codeFile = code && (code !== "header" || isNamed || mayHaveImageArray(source)) ? { code } : {};
  if (code && !isScript) return codeFile;
  const error = findUnknownFileError(file, text, isScript ? readTail(source) : undefined);
  if (error) return { error };
  // The first array of a header that the user names may come after the head.
  return code ? codeFile : isNamed && !text.includes("\0") ? { code: "header" } : {};
}
