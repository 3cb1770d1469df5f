import { describeUnknownKey, quoteString } from "@smkit/support";
import { UsageError, type UsageErrorCode } from "./errors.ts";

/** Formats `value` for an error message: `1.5`, `"3"`, `a Float32Array`. */
export function formatValue(value: unknown): string {
  if (typeof value === "string") return quoteString(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  // The bundler prefixes the name of a class that refers to itself.
  const name = value.constructor?.name?.replace(/^_/, "") ?? "Object";
  if (value instanceof Promise) return "a Promise (is an await missing?)";
  return `${/^[AEIO]/.test(name) ? "an" : "a"} ${name === "Object" ? "object" : name}`;
}

/** `label` names the argument, and starts the message. */
export function createArgumentError(label: string, expected: string, value: unknown): UsageError {
  return new UsageError("bad-argument", `${label} must be ${expected}, not ${formatValue(value)}.`);
}

/** Returns `value` if it is an integer from `min` to `max`, and otherwise throws. */
export function validateInteger(
  label: string,
  value: unknown,
  min: number = 0,
  max: number = Number.MAX_SAFE_INTEGER,
): number {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= max) return value as number;
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  throw createArgumentError(label, `an integer ${range}`, value);
}

export function createUnknownKeyError(
  code: UsageErrorCode,
  label: string,
  key: string,
  validKeys: readonly string[],
): UsageError {
  return new UsageError(code, describeUnknownKey(label, key, validKeys));
}

/** Throws if `options` has a key that is not in `validKeys`, so that a misspelt option is not ignored. */
export function validateOptions(methodName: string, options: unknown, validKeys: readonly string[]): void {
  if (options === undefined) return;
  if (
    typeof options !== "object" ||
    options === null ||
    options instanceof Promise ||
    Symbol.dispose in options
  ) {
    throw createArgumentError(
      `The options of ${methodName}`,
      `an object such as { ${validKeys[0]} }`,
      options,
    );
  }
  for (const key in options) {
    if (!validKeys.includes(key))
      throw createUnknownKeyError("bad-argument", `The options object of ${methodName}`, key, validKeys);
  }
}
