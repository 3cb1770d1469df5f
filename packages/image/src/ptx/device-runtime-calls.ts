import { containsText } from "../bytes/text.ts";
import { DEVICE_RUNTIME_FUNCTION_PATTERN } from "../device-runtime.ts";
import type { PtxFunction } from "./functions.ts";

const PTX_DECLARATION = new RegExp(
  String.raw`\.extern\s+\.func\s+(?:\([^()]{0,200}\)\s*)?(${DEVICE_RUNTIME_FUNCTION_PATTERN})\b`,
  "g",
);
/** More than the library has. It bounds the number of searches. */
const MAX_DECLARATIONS = 128;

/** Returns the first function of the device runtime that the PTX declares as external and uses. */
export function findDeviceRuntimeCall(
  outline: string,
  functions: readonly PtxFunction[],
): string | undefined {
  if (!outline.includes(".func")) return undefined;
  return outline
    .matchAll(PTX_DECLARATION)
    .take(MAX_DECLARATIONS)
    .map(([, name]) => name!)
    .find((name) => functions.some(({ body }) => containsText(body, name)));
}
