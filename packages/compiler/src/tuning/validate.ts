import { describeUnknownKey } from "@smkit/support";
import { OptionError } from "../errors.ts";
import { formatValue } from "../options.ts";
import type { AutotuneOptions, TuningDevice, TuningOutput } from "./types.ts";

export function assertOption(isValid: boolean, name: string, expected: string, value: unknown): void {
  if (isValid) return;
  const message = `The option ${name} takes ${expected}, but its value is ${formatValue(value)}.`;
  throw new OptionError("bad-option", name, message);
}

/** Throws unless `value` is an object, with no key outside `validKeys`. */
export function assertOptionKeys(name: string, value: unknown, validKeys?: readonly string[]): void {
  assertOption(
    typeof value === "object" && value !== null && !Array.isArray(value),
    name,
    "an object",
    value,
  );
  const unknownKey = validKeys && Object.keys(value as object).find((key) => !validKeys.includes(key));
  if (unknownKey === undefined) return;
  throw new OptionError(
    "unknown-option",
    name,
    describeUnknownKey(`The option ${name}`, unknownKey, validKeys!),
  );
}

function assertOptionalType(name: string, value: unknown, type: "function" | "boolean"): void {
  assertOption(value === undefined || typeof value === type, name, `a ${type}`, value);
}

/** Whether `JSON.stringify` loses nothing of `value`, so that different values give different keys. */
function isPlainJson(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null)
    return (
      value === null || Number.isFinite(value) || ["string", "boolean", "undefined"].includes(typeof value)
    );
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && depth < 16 && Object.values(value).every((item) => isPlainJson(item, depth + 1));
}

function validateOutput(output: TuningOutput, name: string): void {
  const isBuffer = (value: unknown): boolean => typeof (value as { as?: unknown } | null)?.as === "function";
  assertOption(!isBuffer(output), name, "an object such as { buffer, expected }", output);
  assertOptionKeys(name, output, ["buffer", "expected", "tolerance", "check", "inPlace"]);
  const { buffer, expected, tolerance = {}, check, inPlace } = output;
  const hint = isBuffer((buffer as { buffer?: unknown } | null)?.buffer) ? ", such as pitched.buffer" : "";
  assertOption(isBuffer(buffer), `${name}.buffer`, `a DeviceBuffer${hint}`, buffer);
  assertOptionalType(`${name}.check`, check, "function");
  assertOptionalType(`${name}.inPlace`, inPlace, "boolean");
  const checkCount = Number(expected !== undefined) + Number(check !== undefined);
  const requirement = "either expected or check, or only inPlace for a buffer that is not checked";
  assertOption(checkCount === 1 || (checkCount === 0 && inPlace === true), name, requirement, output);
  if (expected !== undefined) {
    const isScalar = typeof buffer.type === "string" && !/x\d$/.test(buffer.type);
    assertOption(
      isScalar,
      `${name}.buffer.type`,
      'a number type: use buffer.as("f32"), or check',
      buffer.type,
    );
  }
  assertOptionKeys(`${name}.tolerance`, tolerance, ["relative", "absolute"]);
  for (const [key, value = 0] of Object.entries(tolerance))
    assertOption(
      Number.isFinite(value) && value >= 0,
      `${name}.tolerance.${key}`,
      "a number of at least 0",
      value,
    );
}

/** Validates everything except the grid and the compiler's options. */
export function validateTuningArguments(device: TuningDevice, options: AutotuneOptions): void {
  if (typeof device?.benchmark !== "function") {
    const message = `autotune takes a device from openDevice(), but its second argument is ${formatValue(device)}.`;
    throw new OptionError("bad-option", "device", message);
  }
  const { kernel, launch, outputs, key, filter, setup, retune } = options ?? {};
  assertOption(typeof kernel === "string" && kernel !== "", "kernel", "a kernel's name", kernel);
  assertOption(typeof launch === "function", "launch", "a function", launch);
  assertOption(Array.isArray(outputs), "outputs", "a list such as [{ buffer, expected }]", outputs);
  for (const [index, output] of outputs.entries()) validateOutput(output, `outputs[${index}]`);
  assertOption(isPlainJson(key), "key", "plain JSON", key);
  assertOptionalType("filter", filter, "function");
  assertOptionalType("setup", setup, "function");
  assertOptionalType("retune", retune, "boolean");
  for (const name of ["kernels", "omitOtherKernels"]) {
    if (name in options)
      throw new OptionError("unknown-option", name, `autotune has no option "${name}". Use kernel.`);
  }
}
