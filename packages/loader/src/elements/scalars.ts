import { decodeBfloat16 } from "@smkit/support";
import { integerRange, layoutOf, type ScalarType } from "@smkit/image";
import { createArgumentError } from "../validate.ts";
import { decodeFp8, encodeFp8 } from "./fp8.ts";
import { encodeBfloat16 } from "./half.ts";

/** Validates `value`, and writes it at a fixed offset. */
export type ScalarWriter = (value: unknown) => void;

function createIntegerWriter(type: ScalarType, view: DataView, offset: number, label: string): ScalarWriter {
  const [min, max] = integerRange(type).map(Number) as [number, number];
  const { size } = layoutOf(type);
  const expected = `an integer from ${min} to ${max} (${type})`;
  return (value) => {
    if (typeof value !== "number" || !Number.isInteger(value) || value < min || value > max)
      throw createArgumentError(label, expected, value);
    if (size === 4) view.setInt32(offset, value | 0, true);
    else if (size === 2) view.setInt16(offset, value, true);
    else view.setInt8(offset, value);
  };
}

/** Writes a safe integer as 64 bits, without allocating a bigint. */
export function writeInt64(view: DataView, offset: number, value: number): void {
  // V8 inlines `setInt32` only as long as every value that it receives is a small integer.
  view.setInt32(offset, value | 0, true);
  view.setInt32(offset + 4, Math.floor(value / 2 ** 32) | 0, true);
}

function createInt64Writer(type: "i64" | "u64", view: DataView, offset: number, label: string): ScalarWriter {
  const [min, max] = integerRange(type);
  return (value) => {
    if (typeof value === "bigint" && value >= min && value <= max)
      return view.setBigUint64(offset, value, true);
    if (Number.isSafeInteger(value) && (type === "i64" || (value as number) >= 0))
      return writeInt64(view, offset, value as number);
    throw createArgumentError(
      label,
      `a bigint from ${min} to ${max}, or such a number below 2**53 (${type})`,
      value,
    );
  };
}

/** The writer rejects a finite value that would round to infinity, or for `e4m3`, which has none, to NaN. */
function createFloatWriter(
  type: "e4m3" | "e5m2" | "f16" | "bf16" | "f32" | "f64",
  view: DataView,
  offset: number,
  label: string,
): ScalarWriter {
  const rejectValue = (value: unknown): never => {
    const expected = `a number ${typeof value === "number" ? "within the range of" : "for"} ${type}`;
    throw createArgumentError(label, expected, value);
  };
  switch (type) {
    case "f64":
      return (value) =>
        typeof value === "number" ? view.setFloat64(offset, value, true) : rejectValue(value);
    case "f32":
      return (value) =>
        typeof value === "number" && Number.isFinite(Math.fround(value)) === Number.isFinite(value)
          ? view.setFloat32(offset, value, true)
          : rejectValue(value);
    case "f16":
      return (value) =>
        typeof value === "number" && Number.isFinite(Math.f16round(value)) === Number.isFinite(value)
          ? view.setFloat16(offset, value, true)
          : rejectValue(value);
    case "bf16":
      return (value) => {
        const bits = typeof value === "number" ? encodeBfloat16(value) : rejectValue(value);
        if (Number.isFinite(decodeBfloat16(bits)) !== Number.isFinite(value)) rejectValue(value);
        view.setUint16(offset, bits, true);
      };
    case "e4m3":
    case "e5m2":
      return (value) => {
        const bits = typeof value === "number" ? encodeFp8(value, type, false) : rejectValue(value);
        const rounded = decodeFp8(bits, type);
        if (!Number.isFinite(rounded) && !Object.is(rounded, value)) rejectValue(value);
        view.setUint8(offset, bits);
      };
  }
}

/** `label` names the value in an error message, as in `Argument 1 (n) of "saxpy"`. */
export function createScalarWriter(
  type: ScalarType,
  view: DataView,
  offset: number,
  label: string,
): ScalarWriter {
  switch (type) {
    case "bool":
      return (value) => {
        if (typeof value !== "boolean") throw createArgumentError(label, "true or false", value);
        view.setUint8(offset, value ? 1 : 0);
      };
    case "i64":
    case "u64":
      return createInt64Writer(type, view, offset, label);
    case "e4m3":
    case "e5m2":
    case "f16":
    case "bf16":
    case "f32":
    case "f64":
      return createFloatWriter(type, view, offset, label);
    default:
      return createIntegerWriter(type, view, offset, label);
  }
}

export type ScalarReader = (view: DataView, offset: number) => number | bigint | boolean;

export const SCALAR_READERS: Readonly<Record<ScalarType, ScalarReader>> = {
  bool: (view, offset) => view.getUint8(offset) !== 0,
  i8: (view, offset) => view.getInt8(offset),
  u8: (view, offset) => view.getUint8(offset),
  i16: (view, offset) => view.getInt16(offset, true),
  u16: (view, offset) => view.getUint16(offset, true),
  i32: (view, offset) => view.getInt32(offset, true),
  u32: (view, offset) => view.getUint32(offset, true),
  i64: (view, offset) => view.getBigInt64(offset, true),
  u64: (view, offset) => view.getBigUint64(offset, true),
  e4m3: (view, offset) => decodeFp8(view.getUint8(offset), "e4m3"),
  e5m2: (view, offset) => decodeFp8(view.getUint8(offset), "e5m2"),
  f16: (view, offset) => view.getFloat16(offset, true),
  bf16: (view, offset) => decodeBfloat16(view.getUint16(offset, true)),
  f32: (view, offset) => view.getFloat32(offset, true),
  f64: (view, offset) => view.getFloat64(offset, true),
};
