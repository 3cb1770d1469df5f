import { decodeBfloat16, formatCount } from "@smkit/support";
import type { Elements, Tolerance } from "./types.ts";

/** By element type. Other types must match exactly. The values allow for a different order of summation. */
const DEFAULT_RELATIVE_TOLERANCES = new Map<unknown, number>([
  ["f64", 1e-10],
  ["f32", 1e-4],
  ["f16", 1e-2],
  ["bf16", 5e-2],
]);
const MAX_SCALE_SAMPLES = 1024;

/** A buffer of `"f16"` or `"bf16"` is downloaded as bits. Returns the numbers that those stand for. */
export function decodeElements(type: unknown, values: Elements): Elements {
  if (!(values instanceof Uint16Array)) return values;
  if (type === "f16") return new Float16Array(values.buffer, values.byteOffset, values.length);
  return type === "bf16" ? Float32Array.from(values, decodeBfloat16) : values;
}

/** Returns the median magnitude of the finite, non-zero elements. A mean would follow one huge sentinel. */
function estimateScale(values: Elements): number {
  const magnitudes: number[] = [];
  const stride = Math.ceil(values.length / MAX_SCALE_SAMPLES) | 1;
  for (let i = 0; i < values.length; i += stride) {
    const magnitude = Math.abs(Number(values[i]));
    if (magnitude > 0 && magnitude < Infinity) magnitudes.push(magnitude);
  }
  return Float64Array.from(magnitudes).sort()[magnitudes.length >> 1] ?? 0;
}

/** Compares downloads with the expected values of one buffer. */
export class Comparator {
  readonly #expected: Elements;
  readonly #relative: number;
  readonly #absolute: number;

  constructor(type: unknown, expected: Elements, { relative, absolute }: Tolerance = {}) {
    this.#expected = expected;
    this.#relative = relative ?? DEFAULT_RELATIVE_TOLERANCES.get(type) ?? 0;
    // A sum that cancels to nearly 0 keeps the rounding error of its terms.
    this.#absolute = absolute ?? this.#relative * estimateScale(expected);
  }

  /** NaN matches only NaN, and an infinity only itself. */
  isMatch(actual: number | bigint, index: number): boolean {
    const expected = this.#expected[index]!;
    // oxlint-disable-next-line eqeqeq -- A number and a bigint may be equal.
    if (actual == expected) return true;
    const value = Number(expected);
    if (!Number.isFinite(value)) return Number.isNaN(value) && Number.isNaN(actual);
    const error =
      typeof actual === "bigint" && Number.isInteger(value)
        ? Number(actual - BigInt(expected))
        : Number(actual) - value;
    return Math.abs(error) <= this.#absolute + this.#relative * Math.abs(value);
  }

  countMatches(values: Elements): number {
    let count = 0;
    for (let i = 0; i < values.length; i++) if (this.isMatch(values[i]!, i)) count++;
    return count;
  }

  /** Returns a clause that names the first wrong element, or `undefined` if there is none. */
  describeMismatch(values: Elements): string | undefined {
    const wrongCount = values.length - this.countMatches(values);
    if (wrongCount === 0) return undefined;
    let index = 0;
    while (this.isMatch(values[index]!, index)) index++;
    const counts = `${formatCount(wrongCount, "wrong element")} of ${values.length}`;
    return `has ${counts}: index ${index} is ${values[index]}, expected ${this.#expected[index]}`;
  }
}
