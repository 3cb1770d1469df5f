import {
  type Candidate,
  describeFix,
  describeReason,
  findNeededEntries,
  findResult,
  type Machine,
  select,
  type Selection,
} from "@smkit/arch";
import { escapeControlCharacters, quoteString } from "@smkit/support";
import {
  type Bundle,
  getBundledBytes,
  entryBytes,
  entrySymbols,
  ImageError,
  type ImageModule,
  listModule,
  omitDeviceRuntimeSymbols,
  readEntry,
  type Signatures,
  type Symbols,
  terminatePtx,
} from "@smkit/image";
import { setStandardOutputBlocking } from "../driver/standard-output.ts";
import { CU } from "../driver/constants.ts";
import type { Context } from "../driver/context.ts";
import { loadImage, preloadKernels } from "../driver/modules.ts";
import { describeMissingJit, formatStatus } from "../driver/status.ts";
import { type LoadAttempt, LoadError } from "../errors.ts";
import { findMissingKernels } from "./symbols.ts";

/** The entry that was loaded, and the reasons why the others were not. */
export interface ProgramSelection extends Selection {
  readonly chosen: Candidate;
  /** The chosen entry's target. */
  readonly target: string;
  /** Earlier candidates that the driver rejected. */
  readonly refused: readonly LoadAttempt[];
}

interface ParsedModule extends ImageModule {
  readonly name: string;
  readonly bytes: Uint8Array;
}

/** A bundle that is validated for the driver, with the order in which to try its entries. */
export interface PreparedBundle {
  readonly bundle: Bundle;
  readonly modules: readonly ParsedModule[];
  readonly selection: Selection;
}

export interface LoadedModule extends Pick<Bundle, "types" | "globals"> {
  readonly handle: bigint;
  readonly selection: ProgramSelection;
  readonly symbols: Symbols;
  /** False if none of its code calls `printf`. */
  readonly mayPrint: boolean;
  readonly signatures: Signatures | undefined;
  /** For each kernel in `signatures` that the loaded entry lacks, the targets that have it. */
  readonly missingKernels: ReadonlyMap<string, readonly string[]>;
}

function addNameToErrors<Result>(name: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    if (error instanceof ImageError) error.message = `Cannot load ${quoteString(name)}. ${error.message}`;
    throw error;
  }
}

/** Parses a module, and checks that every entry lies within the module. */
function parseModule(module: Bundle["modules"][number], index: number): ParsedModule {
  const name = module.name ?? `module ${index}`;
  // A copy is aligned as the driver needs, and cannot change between the check and the load.
  const bytes = new Uint8Array(getBundledBytes(module));
  return { ...addNameToErrors(name, () => listModule(bytes)), name, bytes };
}

/** Decompresses and validates the entries at `indices`, or all entries. */
function readEntries(module: ParsedModule, indices?: readonly number[]): ParsedModule {
  if (module.container === "ptx") return module;
  const entries = module.entries.map((entry, index) =>
    indices?.includes(index) === false
      ? entry
      : addNameToErrors(module.name, () => readEntry(module.bytes, entry)),
  );
  return { ...module, entries };
}

export function prepareBundle(bundle: Bundle, machine: Machine): PreparedBundle {
  const parsedModules = bundle.modules.map(parseModule);
  const selectFrom = (modules: ParsedModule[]): PreparedBundle => ({
    bundle,
    modules,
    selection: select(modules, machine),
  });
  // If machine code loads, the driver never reads the code for other GPUs.
  const partial = selectFrom(
    parsedModules.map((module) => readEntries(module, findNeededEntries(module, [machine]))),
  );
  return partial.selection.outcome === "native"
    ? partial
    : selectFrom(parsedModules.map((module) => readEntries(module)));
}

function describeAttempt({ status, log }: LoadAttempt): string {
  const jit = status === CU.CUDA_ERROR_JIT_COMPILER_NOT_FOUND ? describeMissingJit() : "";
  const lines =
    log === "" ? [] : log.split("\n").map((line) => `\n    ${escapeControlCharacters(line.trimEnd())}`);
  return `the driver rejected it with error ${formatStatus(status)}.${jit}${lines.join("")}`;
}

function createLoadError(
  { bundle, modules, selection }: PreparedBundle,
  attempts: LoadAttempt[],
  { info, machine }: Context,
): LoadError {
  const reasons = modules.flatMap(({ name, entries }, index) => {
    const moduleAttempts = attempts.filter(({ candidate }) => candidate.module === index);
    const { error, reason } = selection.verdicts[index]!;
    const predicted =
      error === undefined && moduleAttempts.length > 0
        ? []
        : [`${error ? `error ${formatStatus(error)}. ` : ""}${describeReason(reason)}`];
    const rejections = moduleAttempts.map(
      (attempt) => `${entries[attempt.candidate.entry]!.target}: ${describeAttempt(attempt)}`,
    );
    return [...predicted, ...rejections].map((line) => `  ${escapeControlCharacters(name)}: ${line}`);
  });
  const fixes = new Set([
    ...selection.fixes.map(describeFix),
    ...attempts.flatMap(({ status }) => findResult(status)?.fix ?? []),
  ]);
  const lines = [
    `${quoteString(bundle.name)} does not load on ${info.name} (${info.gpu}) with a CUDA ${machine.cuda} driver.`,
    ...reasons,
    ...Array.from(fixes, (fix) => `Fix: ${fix}`),
  ];
  return new LoadError(lines.join("\n"), selection, attempts);
}

/** Loads the first candidate that the driver accepts. The driver blocks until all running kernels end. */
export function loadPreparedBundle(context: Context, prepared: PreparedBundle): LoadedModule {
  const rejectedAttempts: LoadAttempt[] = [];
  for (const chosen of prepared.selection.candidates) {
    const { bytes, container, entries } = prepared.modules[chosen.module]!;
    const entry = entries[chosen.entry]!;
    const allSymbols = entrySymbols(bytes, entry);
    const symbols = omitDeviceRuntimeSymbols(allSymbols);
    const hasDeviceRuntime = symbols.variables.length < allSymbols.variables.length;
    const code = entryBytes(bytes, entry);
    const result = loadImage(context, chosen.extracted || container === "ptx" ? terminatePtx(code) : bytes);
    if ("handle" in result) {
      const { kernels: signatures, types, globals } = prepared.bundle;
      preloadKernels(
        context,
        result.handle,
        allSymbols.kernels.map(({ name }) => name),
        hasDeviceRuntime,
      );
      const mayCall = (name: string): boolean =>
        Boolean(entry.opaque) || Buffer.from(code.buffer, code.byteOffset, code.length).includes(name);
      const mayPrint = mayCall("vprintf");
      if (mayPrint || mayCall("__assertfail")) setStandardOutputBlocking();
      return {
        handle: result.handle,
        symbols,
        signatures,
        types,
        globals,
        missingKernels: findMissingKernels(signatures ?? {}, symbols, prepared.modules),
        mayPrint,
        selection: { ...prepared.selection, chosen, target: entry.target, refused: rejectedAttempts },
      };
    }
    rejectedAttempts.push({ candidate: chosen, ...result });
  }
  throw createLoadError(prepared, rejectedAttempts, context);
}
