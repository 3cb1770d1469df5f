import { NEWEST_RELEASE } from "../data/releases.ts";
import { SpellingError } from "../model/errors.ts";
import { parseCpu } from "../parse/cpu.ts";
import type { Cpu, JitSettings, Machine } from "../model/model.ts";
import { type Driver, parseDriver } from "../parse/driver.ts";
import { getProductHost, type Gpu, parseGpu } from "../parse/gpu.ts";
import { quoteString } from "@smkit/support";
import type { Assumption } from "../model/reason.ts";

/** A machine with its fields parsed, and the assumptions that filled in missing fields. */
export interface ResolvedMachine {
  readonly gpu: Gpu;
  readonly driver: Driver;
  /** The stated CPU, or else the one that the product name implies. A compute capability implies none. */
  readonly cpu?: Cpu;
  /** Another CPU whose code the machine executes, as Windows on Arm does for x86-64. */
  readonly emulatedCpu?: Cpu;
  /** Verdicts on this machine get no fixes. Verifying fixes costs several times as much as the verdict itself. */
  readonly omitFixes?: boolean;
  readonly jit: JitSettings;
  readonly assumed: readonly Assumption[];
}

function parseStatedDriver({ driver, cuda, os }: Machine): Driver | undefined {
  const numbered = driver === undefined ? undefined : parseDriver(driver, os);
  if (cuda === undefined) return numbered;
  const reported = parseDriver(cuda, os ?? numbered?.os);
  if (!reported.cudaStated || reported.number) {
    throw new SpellingError(
      "bad-version",
      `${quoteString(cuda)} is a driver number. "cuda" takes a version such as 13.0.`,
    );
  }
  return numbered?.number ? { ...reported, name: numbered.name, number: numbered.number } : reported;
}

export function resolveMachine(machine: Machine | ResolvedMachine): ResolvedMachine {
  if (typeof machine !== "object" || machine === null || machine.gpu === undefined) {
    const actual = typeof machine === "string" ? quoteString(machine) : "a value without `gpu`";
    throw new SpellingError(
      "unknown-gpu",
      `A machine must be an object such as { gpu: "H100" }, not ${actual}.`,
    );
  }
  if ("assumed" in machine) return machine;
  const gpu = parseGpu(machine.gpu);
  const assumed: Assumption[] = [];
  let driver = parseStatedDriver(machine);
  if (!driver) {
    const lastDriver = gpu.lastJetPack ? `JetPack ${gpu.lastJetPack}` : gpu.lastBranch;
    const newest = parseDriver(lastDriver ?? NEWEST_RELEASE.linux, machine.os);
    driver = { ...newest, newerThanTables: gpu.lastBranch === undefined };
    assumed.push({ code: "newest-driver", driver: driver.name });
  } else if (driver.newerThanTables) {
    assumed.push({ code: "driver-keeps-support", driver: driver.name });
  }
  if (machine.os === undefined) assumed.push({ code: "operating-system", os: driver.os });
  const host = getProductHost(machine.gpu);
  const emulatedCpu = driver.os === "windows" ? host.emulatedCpu : undefined;
  const cpu = machine.cpu === undefined ? host.cpu : parseCpu(machine.cpu);
  return {
    gpu,
    driver,
    ...(cpu && { cpu }),
    ...(emulatedCpu && { emulatedCpu }),
    jit: machine.jit ?? {},
    assumed,
  };
}
