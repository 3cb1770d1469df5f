import { type ByteSource, isBinary, isGeneratedModule, isHeader, isMostlyComment } from "@smkit/image";
import { toPlainBytes } from "../model/bytes.ts";
import { createSignatureFinder } from "./signatures.ts";

/** The length of the prefix from which a file's format is detected. */
export const HEAD_BYTES = 16 * 1024;

/** The longest leading comment, such as a licence, that is skipped. */
const MAX_COMMENT_BYTES = 1024 * 1024;

/** `commented` is source whose head is all comment. `detectFormatAfterComment` resolves it. */
export type CodeFormat = "binary" | "header" | "generated-module" | "manifest" | "commented";
export type CompressionFormat = "gzip" | "zstd" | "bzip2" | "xz" | "lzma";
export type ArchiveFormat = "zip" | "tar" | "deb" | "rpm" | "cpio" | CompressionFormat;

/** Each format's signature as Latin-1 text, and its offset. */
const ARCHIVE_SIGNATURES: readonly [ArchiveFormat, string, number?][] = [
  ["zip", "PK\x03\x04"],
  ["zip", "PK\x05\x06"],
  ["gzip", "\x1f\x8b\x08"],
  ["zstd", "\x28\xb5\x2f\xfd"],
  ["bzip2", "1AY&SY", 4],
  ["xz", "\xfd7zXZ\0"],
  ["deb", "!<arch>\ndebian-binary"],
  ["rpm", "\xed\xab\xee\xdb"],
  ["tar", "\0ustar", 256],
];
const findArchiveSignature = createSignatureFinder(ARCHIVE_SIGNATURES);
const ARCHIVE_FORMATS: ReadonlySet<string | undefined> = new Set([
  ...ARCHIVE_SIGNATURES.map(([format]) => format),
  "cpio",
  "lzma",
]);
/** The magic number of a skippable frame, but for its low 4 bits. pzstd writes one before each zstd frame. */
const ZSTD_SKIPPABLE_MAGIC = 0x184d2a5;
const CPIO_HEADER = /^07070[12][\da-f]{104}/i;
/** LZMA has no magic number. These are the default properties, a dictionary size, and a plausible or unknown size. */
const LZMA_HEADER = /^\x5d\0\0(?!\0\0)[^]{2}(?:\xff{8}|[^]{5}\0\0\0)\0/;
const TAR_HEADER_BYTES = 512;
const MANIFEST_START = /^\W*\{\s*"(?:format|kernels|modules|name)"/;

export function isArchive(format: CodeFormat | ArchiveFormat | undefined): format is ArchiveFormat {
  return ARCHIVE_FORMATS.has(format);
}

export function isCompression(format: CodeFormat | ArchiveFormat | undefined): format is CompressionFormat {
  return format === "gzip" || format === "zstd" || format === "bzip2" || format === "xz" || format === "lzma";
}

/** A V7 tar has no magic number, so it is recognised by its first header's checksum. */
function hasTarChecksum(head: Buffer, text: string): boolean {
  const field = text.slice(148, 156);
  if (head.length < TAR_HEADER_BYTES || !/^ *[0-7]{3,7}[\0 ]+$/.test(field)) return false;
  const sum = head
    .subarray(0, TAR_HEADER_BYTES)
    .reduce((total, byte, index) => total + (index >= 148 && index < 156 ? 0x20 : byte), 0);
  return sum === Number.parseInt(field, 8);
}

function detectArchiveFormat(head: Buffer, text: string, path: string): ArchiveFormat | undefined {
  const format = findArchiveSignature(text);
  if (format) return format;
  if (head.length >= 4 && head.readUInt32LE() >>> 4 === ZSTD_SKIPPABLE_MAGIC) return "zstd";
  if (CPIO_HEADER.test(text)) return "cpio";
  if (LZMA_HEADER.test(text) && /\.(?:lzma|tlz|deb|rpm)$/i.test(path)) return "lzma";
  return hasTarChecksum(head, text) ? "tar" : undefined;
}

function isManifest(text: string, path: string): boolean {
  if (!MANIFEST_START.test(text) || !/"format"\s*:\s*\d/.test(text)) return false;
  // The extension matters only for a manifest that is truncated before its first module.
  return /"modules"\s*:\s*\[\s*\{\s*"file"/.test(text) || path.endsWith(".bundle.json");
}

function detectCodeFormat(head: Buffer, text: string, path: string): CodeFormat | undefined {
  if (isBinary(toPlainBytes(head))) return "binary";
  if (text.includes("\0")) return undefined;
  if (isManifest(text, path)) return "manifest";
  if (isGeneratedModule(text)) return "generated-module";
  if (isHeader(text)) return "header";
  return head.length === HEAD_BYTES && isMostlyComment(text) ? "commented" : undefined;
}

/** Detects a file's format from `head`, its first `HEAD_BYTES`. */
export function detectFormat(
  head: Buffer,
  path: string,
  text: string = head.toString("latin1"),
): CodeFormat | ArchiveFormat | undefined {
  return detectArchiveFormat(head, text, path) ?? detectCodeFormat(head, text, path);
}

/** Reads up to `length` bytes at `offset`, as a `Buffer`. */
export function readBuffer(source: ByteSource, offset: number, length: number): Buffer {
  const bytes = source.read(offset, Math.min(length, source.size - offset));
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function detectFormatAfterComment(
  source: ByteSource,
  path: string,
): Exclude<CodeFormat, "commented"> | undefined {
  const head = readBuffer(source, 0, MAX_COMMENT_BYTES);
  const format = detectCodeFormat(head, head.toString("latin1"), path);
  return format === "commented" ? undefined : format;
}
