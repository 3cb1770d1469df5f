import { decodeText, encodeText } from "../bytes/text.ts";

const COMMENT_OR_STRING = /\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)|"[^"\n]*"?/g;
const NOT_ASCII = /[\u0080-\uffff]/g;
export const [QUOTE, DOT, SLASH, OPENING_BRACE, CLOSING_BRACE] = [0x22, 0x2e, 0x2f, 0x7b, 0x7d];
const [LINE_FEED, CARRIAGE_RETURN, SPACE, ASTERISK] = [0x0a, 0x0d, 0x20, 0x2a];
/** Slices are joined in batches of this size, so that millions of them take no more memory than their text. */
const BATCH_SIZE = 4096;

/** Builds a long text out of many slices. */
export class StringBuilder {
  #text = "";
  #pieces: string[] = [];

  add(piece: string): void {
    if (this.#pieces.push(piece) === BATCH_SIZE) this.#text += this.#pieces.splice(0).join("");
  }

  finish(last: string): string {
    return this.#text + this.#pieces.join("") + last;
  }
}

/** The text ends at the first NUL, as in the driver. A lone CR would not end a comment there, so it becomes LF. */
export function decodePtxText(bytes: Uint8Array): string {
  const wholeText = decodeText(bytes);
  const end = wholeText.indexOf("\0");
  const text = end < 0 ? wholeText : wholeText.slice(0, end);
  return text.includes("\r") ? text.replace(/\r(?!\n)/g, "\n") : text;
}

/** Removes comments and strings, whose keywords and braces are not code. */
export function stripCommentsAndStrings(text: string): string {
  if (!text.includes("/") && !text.includes('"')) return text;
  const code = new StringBuilder();
  let from = 0;
  for (const { 0: match, index } of text.matchAll(COMMENT_OR_STRING)) {
    code.add(`${text.slice(from, index)} `);
    from = index + match.length;
  }
  return code.finish(text.slice(from));
}

/** Returns the end of the comment or string that starts at `start`, or `undefined` if none does. */
export function skipCommentOrString(bytes: Uint8Array, start: number): number | undefined {
  const { length } = bytes;
  const isString = bytes[start] === QUOTE;
  const second = bytes[start] === SLASH && start + 1 < length ? bytes[start + 1] : 0;
  if (second === ASTERISK) {
    for (let position = start + 3; position < length; position++)
      if (bytes[position] === SLASH && bytes[position - 1] === ASTERISK) return position + 1;
    return length;
  }
  if (!isString && second !== SLASH) return undefined;
  for (let position = start + 1; position < length; position++) {
    const byte = bytes[position];
    if (byte === LINE_FEED || byte === CARRIAGE_RETURN) return position;
    if (isString && byte === QUOTE) return position + 1;
  }
  return length;
}

/** Returns the position of the first byte that is neither white space nor in a comment or a string. */
function findCodeStart(bytes: Uint8Array): number {
  let position = 0;
  while (position < bytes.length) {
    const next = bytes[position]! <= SPACE ? position + 1 : skipCommentOrString(bytes, position);
    if (next === undefined) break;
    position = next;
  }
  return position;
}

/** Whether `bytes`, which `decodePtxText` decoded to `text`, are ASCII: one byte per character, and none invalid. */
function isAscii(bytes: Uint8Array, text: string): boolean {
  return !bytes[text.length] && !text.includes("\uFFFD");
}

/**
 * Returns PTX in the form that the driver and nvJitLink take, with a final NUL. They reject bytes that are not ASCII,
 * so a byte order mark is removed, and such characters in comments and file names become spaces.
 */
export function terminatePtx(bytes: Uint8Array): Uint8Array {
  const text = decodePtxText(bytes);
  return encodeText(
    `${isAscii(bytes, text) ? text : text.replace(COMMENT_OR_STRING, (match) => match.replace(NOT_ASCII, " "))}\0`,
  );
}

/** Whether the first few bytes of a file leave open that it is PTX. A byte order mark does. */
export function mayStartPtx(head: Uint8Array): boolean {
  let position = 0;
  while (position < head.length && head[position]! <= SPACE && head[position] !== 0) position++;
  const byte = head[position];
  return byte === undefined || byte === DOT || byte === SLASH || (byte === 0xef && position === 0);
}

/** Whether text starts as PTX does: with `.version` or `.target`, after any comments. */
export function isPtx(head: Uint8Array): boolean {
  // Most C source also starts with a comment, and is rejected here without being decoded.
  const firstByte = head[findCodeStart(head)] ?? 0;
  if (firstByte !== DOT && firstByte < 128) return false;
  return /^\s*\.(?:version\s+\d+\.|target\s+(?:sm|compute)_\d)/.test(
    stripCommentsAndStrings(decodePtxText(head)),
  );
}
