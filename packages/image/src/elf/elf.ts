import { formatCount } from "@smkit/support";
import { readUint16, readUint32, readUint64 } from "../bytes/fields.ts";
import type { Region } from "../bytes/source.ts";
import { readCString, hasText } from "../bytes/text.ts";
import { createCorruptError, createTooLargeError, createTruncatedError } from "../errors.ts";
import { LIMITS } from "../limits.ts";

export const ELF_MAGIC = "\x7fELF";
export const ELF_HEADER_SIZE = 64;
export const EM_CUDA = 190;
export const ET_REL = 1;
export const SHT_SYMTAB = 2;
const SHT_STRTAB = 3;
export const SHT_NOBITS = 8;
export const SHN_XINDEX = 0xffff;
/** CUDA's section types for global, local and shared memory, which occupy no bytes in the file. */
const isCudaNoBits = (type: number): boolean =>
  type === 0x70000007 || type === 0x70000009 || type === 0x7000000a || type === 0x70000015;

interface Table {
  readonly offset: number;
  readonly stride: number;
  readonly count: number;
}

export interface ElfHeader {
  /** The ELF class is 64-bit. */
  readonly is64Bit: boolean;
  readonly abiVersion: number;
  readonly type: number;
  readonly machine: number;
  readonly version: number;
  readonly flags: number;
  readonly segments: Table;
  readonly sections: Table;
  readonly namesIndex: number;
}

export interface Section {
  /** The offset of its name in `Elf.names`. */
  readonly nameOffset: number;
  readonly type: number;
  readonly flags: number;
  readonly offset: number;
  /** Bytes in the file: 0 for zero-initialized memory. */
  readonly size: number;
  /** Bytes once loaded. */
  readonly memorySize: number;
  readonly link: number;
  readonly info: number;
}

export interface Segment {
  readonly type: number;
  readonly offset: number;
  readonly address: number;
  readonly size: number;
}

export interface Elf {
  readonly region: Region;
  readonly header: ElfHeader;
  readonly sections: readonly Section[];
  readonly segments: readonly Segment[];
  readonly names: Uint8Array;
  /** The end offset of its last table, section or segment. */
  readonly size: number;
}

/** CUDA runs on little-endian hosts only. */
export function isElf(head: Uint8Array): boolean {
  return hasText(head, 0, ELF_MAGIC) && head[5] !== 2;
}

export function readElfHeader(region: Region): ElfHeader {
  const head = region.peek(0, ELF_HEADER_SIZE);
  const is64Bit = head[4] !== 1;
  if (head.length < (is64Bit ? ELF_HEADER_SIZE : 52))
    throw createTruncatedError("the ELF header is incomplete", region.getErrorOffset(region.size));
  if (!isElf(head) || (is64Bit && head[4] !== 2))
    throw createCorruptError("the ELF header is invalid", region.getErrorOffset());
  const tail = is64Bit ? 48 : 36;
  return {
    is64Bit,
    abiVersion: head[8]!,
    type: readUint16(head, 16),
    machine: readUint16(head, 18),
    version: readUint32(head, 20),
    flags: readUint32(head, tail),
    segments: {
      offset: is64Bit ? readUint64(head, 32) : readUint32(head, 28),
      stride: readUint16(head, tail + 6),
      count: readUint16(head, tail + 8),
    },
    sections: {
      offset: is64Bit ? readUint64(head, 40) : readUint32(head, 32),
      stride: readUint16(head, tail + 10),
      count: readUint16(head, tail + 12),
    },
    namesIndex: readUint16(head, tail + 14),
  };
}

const EMPTY_VIEW = new DataView(new ArrayBuffer(0));

/** A library's cubins have half a million rows, and a view's getters are faster than those of `fields.ts`. */
function readTable(region: Region, table: Table, rowSize: number, description: string): DataView {
  if (table.offset === 0 || table.count === 0) return EMPTY_VIEW;
  if (table.stride < rowSize)
    throw createCorruptError(`${description} has rows of ${table.stride} bytes`, region.getErrorOffset());
  if (table.count > LIMITS.sections) {
    throw createTooLargeError(
      `${description} has ${formatCount(table.count, "row")}`,
      formatCount(LIMITS.sections, "row"),
      region.getErrorOffset(table.offset),
    );
  }
  const { buffer, byteOffset, length } = region.readTable(
    table.offset,
    table.count * table.stride,
    description,
  );
  return new DataView(buffer, byteOffset, length);
}

/** Reads a field that has the width of an address. */
function readWord(view: DataView, position: number, is64Bit: boolean): number {
  const low = view.getUint32(position, true);
  const high = is64Bit ? view.getUint32(position + 4, true) : 0;
  return high === 0 ? low : low + high * 2 ** 32;
}

function readSections(
  region: Region,
  { is64Bit, machine, sections: table }: ElfHeader,
  count: number,
): Section[] {
  const view = readTable(region, { ...table, count }, is64Bit ? 64 : 40, "the ELF section table");
  const sections: Section[] = [];
  for (let position = 0, end = view.byteLength; position < end; position += table.stride) {
    const type = view.getUint32(position + 4, true);
    const isStored = type !== SHT_NOBITS && !(machine === EM_CUDA && isCudaNoBits(type));
    const memorySize = readWord(view, position + (is64Bit ? 32 : 20), is64Bit);
    sections.push({
      nameOffset: view.getUint32(position, true),
      type,
      flags: view.getUint32(position + 8, true),
      offset: readWord(view, position + (is64Bit ? 24 : 16), is64Bit),
      size: isStored ? memorySize : 0,
      memorySize,
      link: view.getUint32(position + (is64Bit ? 40 : 24), true),
      info: view.getUint32(position + (is64Bit ? 44 : 28), true),
    });
  }
  return sections;
}

function readSegments(region: Region, { is64Bit, segments: table }: ElfHeader): Segment[] {
  const view = readTable(region, table, is64Bit ? 56 : 32, "the ELF program table");
  const segments: Segment[] = [];
  for (let position = 0; position < view.byteLength; position += table.stride) {
    segments.push({
      type: view.getUint32(position, true),
      offset: readWord(view, position + (is64Bit ? 8 : 4), is64Bit),
      address: readWord(view, position + (is64Bit ? 16 : 8), is64Bit),
      size: readWord(view, position + (is64Bit ? 32 : 16), is64Bit),
    });
  }
  return segments;
}

/** Returns the end of the last of `parts`, and throws if one is outside `region`. */
function findPartsEnd(region: Region, parts: readonly (Section | Segment)[]): number {
  let end = 0;
  for (const { type, offset, size } of parts) {
    if (size === 0 || type === 0) continue;
    region.checkBounds(offset, size, "an ELF section");
    end = Math.max(end, offset + size);
  }
  return end;
}

/** Reads the tables of an ELF file, and checks that every section and segment lies inside it. */
export function readElf(region: Region): Elf {
  const header = readElfHeader(region);
  // A count that does not fit in the header is stored in the size field of section 0.
  const sectionCount = header.sections.count || (readSections(region, header, 1)[0]?.size ?? 0);
  const sections = readSections(region, header, sectionCount);
  const segments = readSegments(region, header);
  let size = Math.max(
    header.sections.offset + sections.length * header.sections.stride,
    segments.length === 0 ? 0 : header.segments.offset + segments.length * header.segments.stride,
  );
  const isCubin = header.machine === EM_CUDA;
  size = Math.max(size, findPartsEnd(region, sections));
  // A separate debug file keeps the segments of the program that it describes, without their bytes.
  if (isCubin || sections.length === 0) size = Math.max(size, findPartsEnd(region, segments));
  const table = sections[header.namesIndex === SHN_XINDEX ? (sections[0]?.link ?? 0) : header.namesIndex];
  // A zero-filled section table, as an interrupted download leaves it, has no string table at that index.
  if (sections.length > 0 && table?.type !== SHT_STRTAB && header.namesIndex !== 0)
    throw createCorruptError("the ELF file has no table of section names", region.getErrorOffset());
  const names = table ? readSectionBytes(region, table) : new Uint8Array();
  if (names.length > 0 && sections.some((section) => section.nameOffset >= names.length)) {
    throw createCorruptError(
      "an ELF section's name lies outside its table",
      region.getErrorOffset(header.sections.offset),
    );
  }
  return { region, header, sections, segments, names, size };
}

export function readSectionBytes(region: Region, section: Section): Uint8Array {
  return section.size === 0
    ? new Uint8Array()
    : region.readTable(section.offset, section.size, "an ELF section");
}

/** Returns the first 64 bytes of a section's name, which is enough to classify it. */
export function getSectionName(elf: Elf, section: Section): string {
  return readCString(elf.names, section.nameOffset, 64);
}

export function findSection(elf: Elf, name: string): Section | undefined {
  const { sections, names } = elf;
  // Section names share long prefixes, so the test of the length comes first.
  return sections.find(
    ({ nameOffset }) => names[nameOffset + name.length] === 0 && hasText(names, nameOffset, name),
  );
}
