import { decodeBfloat16 } from "@smkit/support";
import { roundMagnitude } from "./rounding.ts";

export type HalfType = "f16" | "bf16";

const BF16_FRACTION_BITS = 7;
const BF16_BIAS = 127;
const BF16_INFINITY = 0x7f80;
const BF16_NAN = 0x7fff;
const SIGN_BIT = 0x8000;

/** Returns the bits of the nearest bfloat16, ties to even. */
export function encodeBfloat16(value: number): number {
  if (Number.isNaN(value)) return BF16_NAN;
  const sign = value < 0 || Object.is(value, -0) ? SIGN_BIT : 0;
  return sign | Math.min(roundMagnitude(value, BF16_FRACTION_BITS, BF16_BIAS), BF16_INFINITY);
}

/** Rounds `values` to half precision, and returns their bits, which an `"f16"` or `"bf16"` buffer takes. */
export function toHalf(values: ArrayLike<number>, type: HalfType = "f16"): Uint16Array {
  return type === "f16"
    ? new Uint16Array(new Float16Array(values).buffer)
    : Uint16Array.from(values, encodeBfloat16);
}

/** Converts the bits of an `"f16"` or `"bf16"` buffer to numbers. A `Float16Array` already holds numbers. */
export function fromHalf(bits: Uint16Array | Float16Array, type: HalfType = "f16"): Float32Array {
  if (bits[Symbol.toStringTag] === "Float16Array") return new Float32Array(bits);
  return type === "f16"
    ? new Float32Array(new Float16Array(new Uint16Array(bits).buffer))
    : Float32Array.from(bits, decodeBfloat16);
}
