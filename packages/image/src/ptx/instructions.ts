import { findInstruction, INSTRUCTIONS } from "@smkit/arch";
import { decodeText, hasText } from "../bytes/text.ts";

/** The characters that can precede an opcode. So can the last character of a comment or a string. */
const SEPARATORS = " \t\n\v\f\r;{}:";
const COMMENT_OR_STRING_ENDS = '/"';
const MAX_SUFFIX_BYTES = 160;
const OPCODE = /^(\w+)\.[\w.:]+/;

const MAX_CACHED_TEXTS = 4096;

/** By a hash of their bytes. PTX repeats a few opcodes millions of times, and decoding one costs more than hashing it. */
const opcodeTexts = new Map<number, string>();
let stems: ReadonlySet<string> | undefined;

/** Every listed opcode has a suffix after its stem, which distinguishes it from a register or label of the same name. */
function getStems(): ReadonlySet<string> {
  return (stems ??= new Set(INSTRUCTIONS.map(({ name }) => name.split(".", 1)[0]!)));
}

/** Lists every text of `length` characters that can precede the first dot of a listed opcode. */
export function listStemEndings(length: number): string[] {
  return [...getStems()].flatMap((stem) =>
    stem.length >= length
      ? stem.slice(-length)
      : Array.from(SEPARATORS + COMMENT_OR_STRING_ENDS, (separator) => separator + stem),
  );
}

function isAlphanumeric(byte: number = 0): boolean {
  return (byte >= 0x61 && byte <= 0x7a) || (byte >= 0x30 && byte <= 0x39);
}

function decodeOpcodeText(bytes: Uint8Array, start: number, end: number): string {
  let hash = 0;
  for (let position = start; position < end; position++) hash = (31 * hash + bytes[position]!) & 0xffffff;
  const cachedText = opcodeTexts.get(hash);
  if (cachedText?.length === end - start && hasText(bytes, start, cachedText)) return cachedText;
  if (opcodeTexts.size === MAX_CACHED_TEXTS) opcodeTexts.clear();
  const text = decodeText(bytes.subarray(start, end));
  opcodeTexts.set(hash, text);
  return text;
}

/**
 * Returns the text from the stem that ends at `dot`, or `undefined` if no opcode can start there.
 * `codeStart` is the end of the last comment or string.
 */
export function readOpcodeText(bytes: Uint8Array, dot: number, codeStart: number): string | undefined {
  let start = dot;
  let end = dot + 1;
  while (start > codeStart && isAlphanumeric(bytes[start - 1])) start--;
  if (start > codeStart && !SEPARATORS.includes(String.fromCharCode(bytes[start - 1]!))) return undefined;
  // An opcode ends before white space or a semicolon. `listInstructions` removes any other tail.
  while (end <= dot + MAX_SUFFIX_BYTES && bytes[end]! > 0x20 && bytes[end] !== 0x3b) end++;
  return decodeOpcodeText(bytes, start, end);
}

/** Returns the sorted names of the rows of `INSTRUCTIONS` that the results of `readOpcodeText` use. */
export function listInstructions(opcodeTexts: Iterable<string>): string[] {
  const names = new Set<string>();
  for (const text of opcodeTexts) {
    const match = OPCODE.exec(text);
    const instruction = match && getStems().has(match[1]!) && findInstruction(match[0]);
    if (instruction) names.add(instruction.name);
  }
  return [...names].sort();
}
