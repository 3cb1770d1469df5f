import { decodeText, encodeText } from "../bytes/text.ts";
import { classifyStub } from "../stubs/paths.ts";
import { type KernelSource, type Resources, summarizeKernels } from "../stubs/summary.ts";
import type { Dimensions, KernelDetail, KernelSummary } from "../types.ts";
import type { PtxFunction } from "./functions.ts";
import { PtxRoutines } from "./routines.ts";
import type { PtxStructure } from "./structure.ts";

const DIRECTIVE = /\.(maxntid|reqntid|reqnctapercluster)\s+(\w+(?:\s*,\s*\w+){0,2})/g;

/** The compiler that translates PTX allocates its registers, shared memory and stack, so those are not known. */
function parseResources({ head, body }: PtxFunction): Resources {
  let resources: Resources = { codeSize: body.length };
  for (const [, name, list] of head.slice(head.lastIndexOf(")") + 1).matchAll(DIRECTIVE)) {
    const [x = 1, y = 1, z = 1] = list!.split(",").map((size) => Number.parseInt(size) || 1);
    const dimensions: Dimensions = [x, y, z];
    if (name === "maxntid") resources = { ...resources, launchBounds: x * y * z };
    else resources = { ...resources, [name === "reqntid" ? "requiredBlock" : "cluster"]: dimensions };
  }
  return resources;
}

/** Returns a copy, which a result can keep. */
const getName = ({ name }: PtxFunction): string => decodeText(encodeText(name));

export function listPtxKernelNames({ functions }: PtxStructure): string[] {
  return functions.filter(({ isKernel }) => isKernel).map(getName);
}

export function describePtxKernels({ functions }: PtxStructure, detail: KernelDetail): KernelSummary {
  const routines = new PtxRoutines(functions);
  const source: KernelSource<PtxFunction> = {
    getName,
    findStubKind: (kernel) => classifyStub(routines.createRoutine(kernel)),
    readResources: parseResources,
  };
  return summarizeKernels(
    functions.filter(({ isKernel }) => isKernel),
    source,
    detail,
  );
}
