import type { ByteSource } from "@smkit/image";
import { readBuffer } from "./detect.ts";

/** Enough for a zip's end records and a short archive comment. */
export const TAIL_BYTES = 1024;

const END_RECORD = "PK\x05\x06";
const END_RECORD_BYTES = 22;
/** The zip64 end record and its locator, which precede the end record. */
const ZIP64_RECORD_BYTES = 56 + 20;
const MAX_COMMENT_BYTES = 0xffff;

export function readTail(source: ByteSource, length: number = TAIL_BYTES): Buffer {
  return readBuffer(source, Math.max(0, source.size - length), length);
}

/** Whether a file that starts with `text` is likely to end in a zip: a script, or a file with a zip member's header. */
export function mayHaveAppendedZip(text: string, path: string): boolean {
  return text.startsWith("#!") || /\.(?:zip|pyz|pex|jar|whl|egg)$/i.test(path) || text.includes("PK\x03\x04");
}

/**
 * Finds a zip at the end of `source`, such as a Python zipapp or a self-extracting program. Returns the position
 * that the zip's offsets are relative to: 0 if they count the prefix, and its length if the zip was concatenated.
 * `headText` is the start of the file.
 */
export function findAppendedZip(
  source: ByteSource,
  headText: string,
  mayHaveLongComment: boolean,
): number | undefined {
  if (headText.length === source.size && !headText.includes(END_RECORD, source.size - TAIL_BYTES))
    return undefined;
  const tail = readTail(source, TAIL_BYTES + (mayHaveLongComment ? MAX_COMMENT_BYTES : 0));
  const end = tail.lastIndexOf(END_RECORD);
  if (end < 0 || end + END_RECORD_BYTES > tail.length) return undefined;
  if (end + END_RECORD_BYTES + tail.readUInt16LE(end + 20) !== tail.length) return undefined;
  const zip64 = end - ZIP64_RECORD_BYTES;
  const [recordStart, directorySize, directoryOffset] =
    zip64 >= 0 && tail.toString("latin1", zip64, zip64 + 4) === "PK\x06\x06"
      ? [zip64, Number(tail.readBigUInt64LE(zip64 + 40)), Number(tail.readBigUInt64LE(zip64 + 48))]
      : [end, tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  const directoryStart = source.size - tail.length + recordStart - directorySize;
  if (directoryStart < directoryOffset) return undefined;
  const hasDirectory = readBuffer(source, directoryStart, 4).toString("latin1") === "PK\x01\x02";
  return hasDirectory ? directoryStart - directoryOffset : undefined;
}
