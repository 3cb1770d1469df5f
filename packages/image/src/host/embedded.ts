import { type Bytes, Region } from "../bytes/source.ts";
import { hasText } from "../bytes/text.ts";
import { WINDOW_BYTES } from "../bytes/pair-filter.ts";
import { isCubin } from "../cubin/cubin.ts";
import { ELF_MAGIC } from "../elf/elf.ts";
import { ImageError } from "../errors.ts";
import { FATBIN_START, listFatbin } from "../fatbin/fatbin.ts";
import { listCubin, listPtx } from "../module/module.ts";
import { isPtx } from "../ptx/text.ts";
import { type Listing, ModuleCollector } from "./module-collector.ts";
import { findByteIndex, SignatureSearch } from "./search.ts";

/** 64-bit, little-endian, version 1. */
const ELF = `${ELF_MAGIC}\x02\x01\x01`;
const PTX = ".version ";
/** The maximum length of the comment that precedes a PTX text's `.version`. */
const BANNER_BYTES = 1024;

/** The maximum padding between images that `addAdjacentBinaries` skips. */
const MAX_ALIGNMENT_BYTES = 64;

const IMAGE_SEARCH = new SignatureSearch(FATBIN_START, ELF, PTX);

/** A data section of a host file. */
export interface DataRange {
  readonly offset: number;
  readonly size: number;
  /** In a static library, the object that has the section. */
  readonly member: string | undefined;
}

function isText(byte: number): boolean {
  return byte < 127 && (byte >= 32 || byte === 9 || byte === 10 || byte === 13);
}

/** PTX generators contain fragments of PTX, so only a complete text that defines a kernel or variable is an image. */
function addPtx(region: Region, position: number, from: number, collector: ModuleCollector): number {
  if (!/^\.version \d+\.\d+\s+\.target /.test(String.fromCharCode(...region.peek(position, 40))))
    return position + 1;
  const bannerLength = Math.min(BANNER_BYTES, position - from);
  const textStart =
    position -
    bannerLength +
    region.peek(position - bannerLength, bannerLength).findLastIndex((byte) => !isText(byte)) +
    1;
  const start = isPtx(region.peek(textStart, position + 40 - textStart)) ? textStart : position;
  const end = findByteIndex(region, position, (byte) => !isText(byte));
  try {
    const text = region.slice(start, end - start, "the PTX");
    const module = listPtx(text);
    if (!module.entries[0]!.empty && !module.entries[0]!.damage) collector.add(module);
  } catch (error) {
    if (!(error instanceof ImageError)) throw error;
  }
  return end;
}

/** Adds the fatbin or cubin that starts at `position`, if there is one, and returns its size. */
function addBinary(region: Region, position: number, isFatbin: boolean, collector: ModuleCollector): number {
  // Image writers contain header templates. A real fatbin has a first entry, and a real cubin has a section table.
  const head = region.peek(position, 64);
  const isImage = isFatbin
    ? hasText(head, 17, "\0\x01\x01")
    : isCubin(head) && hasText(head, 58, "\x40\0") && (head[60]! | head[61]!) !== 0;
  if (!isImage) return 0;
  const module = collector.attempt(() =>
    isFatbin
      ? listFatbin(region, position)
      : listCubin(region.slice(position, region.size - position, "a cubin")),
  );
  return module ? collector.add(module).size : 0;
}

/**
 * Adds the images that directly follow one that ends at `end`, and returns where the search continues.
 * cuFFT has thousands in a row, and this reads only their headers.
 */
function addAdjacentBinaries(region: Region, end: number, collector: ModuleCollector): number {
  for (;;) {
    const bytes = region.peek(end, MAX_ALIGNMENT_BYTES + FATBIN_START.length);
    const padding = bytes.findIndex((byte) => byte !== 0);
    const isFatbin = hasText(bytes, padding, FATBIN_START);
    if (!isFatbin && !hasText(bytes, padding, ELF)) return end;
    end += padding + (addBinary(region, end + padding, isFatbin, collector) || 1);
  }
}

function findEmbeddedImages(region: Region, collector: ModuleCollector): void {
  // `end` is that of the last image, whose own bytes are not searched.
  for (let start = 0, end = 0; start < region.size; start = Math.max(start + WINDOW_BYTES, end)) {
    for (const [position, signature] of IMAGE_SEARCH.searchWindow(region, start)) {
      if (position < end) continue;
      if (signature === PTX) end = addPtx(region, position, end, collector);
      else {
        const size = addBinary(region, position, signature === FATBIN_START, collector);
        if (size > 0) end = addAdjacentBinaries(region, position + size, collector);
      }
    }
  }
}

/** Lists the fatbins, cubins and PTX texts that are compiled into `ranges` of `source` as byte arrays. */
export function listEmbeddedImages(source: Bytes, ranges: readonly DataRange[]): Listing {
  const collector = new ModuleCollector();
  for (const { offset, size, member } of ranges) {
    collector.member = member;
    findEmbeddedImages(Region.from(source).slice(offset, size, "a data section"), collector);
  }
  return { modules: collector.modules, damage: collector.damage };
}
