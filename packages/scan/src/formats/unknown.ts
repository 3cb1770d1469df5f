// Decides whether a file of no readable format may still contain device code, and so must be reported.
import { basename, extname } from "node:path";
import { formatCount } from "@smkit/support";
import { EXTRACT_HINT, InputError, REPLACE_FILE_HINT } from "../model/errors.ts";
import { isCodeName, isDataArchive, stripCompressionSuffix } from "./file-names.ts";
import { createSignatureFinder } from "./signatures.ts";

/** What is known about a file besides its content. */
export interface FileContext {
  readonly path: string;
  readonly isNamed: boolean;
  readonly isTestData: boolean;
  /** It is the output of a decompressor, and `path` is that of the compressed file. */
  readonly isDecompressed: boolean;
}

/** The prefix that tells the kinds of unreadable text apart. */
const START_LENGTH = 2048;

/** Describes a container that is recognised but not read. */
const findContainerSignature = createSignatureFinder([
  ["a 7z archive", "7z\xbc\xaf\x27\x1c"],
  ["a RAR archive", "Rar!\x1a\x07"],
  ["a SquashFS image", "hsqs"],
  ["a Singularity image", "SIF_MAGIC", 32],
  ["an EROFS image", "\xe2\xe1\xf5\xe0", 1024],
  ["a cabinet archive", "MSCF\0\0\0\0"],
  ["a xar archive", "xar!\0"],
  ["a portable-format cpio archive", "070707"],
  ["an RPM payload in the large-file format", "07070X"],
  ["a part of a split zip archive", "PK\x07\x08"],
  ["an LZ4 stream", "\x04\x22\x4d\x18"],
  ["an lzip stream", "LZIP\x01"],
  ["an lzop stream", "\x89LZO\0"],
  ["a compress (.Z) stream", "\x1f\x9d\x90"],
]);
/** Containers that have no signature in the head, or share one with documents. */
const UNSUPPORTED_CONTAINER_NAME = /\.(?:msi|(?:tar|so(?:\.\d+)*|dll|node)\.br)$/i;
/** An ISO 9660 image starts with 32 KiB of zeros, or with a boot sector. */
const isDiscImage = (path: string, head: string): boolean => /\.iso$/i.test(path) && head.includes("\0");

/** The signatures of binaries for systems without CUDA: Mach-O, big-endian ELF, XCOFF, WebAssembly and MS-DOS. */
const FOREIGN_SIGNATURES = [
  "\xcf\xfa\xed\xfe",
  "\xce\xfa\xed\xfe",
  "\xfe\xed\xfa",
  "\xca\xfe\xba",
  "\x7fELF\x01\x02",
  "\x7fELF\x02\x02",
  "\x01\xf7",
  "\x01\xdf",
  "\0asm",
  "MZ",
];
/** AppleDouble files and container whiteouts carry the name of another file. */
const METADATA_FILE_NAME = /^\.(?:_|wh\.)/;
const LFS_POINTER = /^version https:\/\/git-lfs/;
const ERROR_PAGE = /^\W*(?:<\?xml[^>]*>\s*)?(?:<!--[^]*?-->\s*)*<(?:!doctype html|html|head|body|error)\b/i;
/** The text that is validly named like a shared library. */
const LIBRARY_TEXTS = [
  // A linker script.
  /\b(?:GROUP|INPUT|OUTPUT_FORMAT|SEARCH_DIR)\s*\(/,
  // A symbolic link that Git or a zip tool has stored as its target's name.
  /^[\w./+-]+\.so[\w.]*\s*$/,
  // A manual page, such as ld.so.8.
  /^[.'](?:\\"|TH |so |Dd )/m,
  // A record of update-alternatives.
  /^(?:auto|manual)\n\//,
];

/** Any content but the expected format is an error under these names. */
const STRICT_NAME = /\.(?:cubin|fatbin|whl|conda|zip|pyz|dll|pyd|so(?:\.\d+)*)$/i;
const COMPRESSED_TAR_NAME = /\.(?:t[gx]z|tbz2?|tzst|tar\.(?:gz|bz2|xz|zst))$/i;
/** An empty tar is this many zeros, or fewer. */
const EMPTY_TAR_BYTES = 10_240;

/** Whether `path` has the extension of a binary or a package, but `head` cannot be the start of a valid one. */
function isCorruptByExtension({ path, isNamed, isDecompressed }: FileContext, head: string): boolean {
  const isZeroFilled = !/[^\0]/.test(head);
  const isEmptyTar = isZeroFilled && head.length >= 512 && head.length <= EMPTY_TAR_BYTES;
  if (COMPRESSED_TAR_NAME.test(path)) return !(isDecompressed && isEmptyTar);
  const name = stripCompressionSuffix(path);
  if (/\.tar$/i.test(name)) return !isEmptyTar;
  if (FOREIGN_SIGNATURES.some((signature) => head.startsWith(signature)) && head.length >= 64) return false;
  if (STRICT_NAME.test(name))
    return !(
      /\.so[.\d]*$/.test(name) &&
      !head.includes("\0") &&
      LIBRARY_TEXTS.some((pattern) => pattern.test(head))
    );
  if (/\.node$/i.test(name)) return head.length < 64 || isZeroFilled;
  if (/\.ptx$/i.test(name))
    return isNamed || head.length < 4 || isZeroFilled || /\.version\s+\d+\.\d/.test(head);
  if (/\.(?:deb|rpm|bundle\.json)$/i.test(name)) return head.length < 4 || isZeroFilled;
  return head.length > 0 && isZeroFilled;
}

/** Installers such as makeself's and conda's are shell scripts that end in a binary payload. */
function isSelfExtracting(head: string, tail: Buffer | undefined): boolean {
  if (!tail || !head.startsWith("#!")) return false;
  return tail.filter((byte) => byte < 7 || (byte > 13 && byte < 27)).length > 16;
}

function findUnsupportedContainer(path: string, head: string, tail: Buffer | undefined): string | undefined {
  const description = findContainerSignature(head);
  // A list of numbers may start with the same digits as a cpio header.
  if (description && (!head.startsWith("0707") || head.includes("\0"))) return description;
  if (isSelfExtracting(head, tail)) return "a script with a binary payload";
  if (UNSUPPORTED_CONTAINER_NAME.test(path) || isDiscImage(path, head)) return `a ${extname(path)} container`;
  return undefined;
}

export function createUnsupportedError(description: string): InputError {
  return new InputError(
    "unsupported",
    `The file is ${description}, which smkit does not read. ${EXTRACT_HINT}`,
  );
}

/**
 * Returns the error to report for `file`, or `undefined` if it is presumed to contain no device code.
 * `head` is its first bytes as Latin-1 text, and `tail` its last bytes, where they have been read.
 */
export function findUnknownFileError(file: FileContext, head: string, tail?: Buffer): InputError | undefined {
  const { path, isNamed, isTestData } = file;
  const text = head.slice(0, START_LENGTH);
  const isCode = isCodeName(path);
  if (LFS_POINTER.test(text) && (isNamed || isCode || extname(stripCompressionSuffix(path)) === ""))
    return new InputError("unsupported", "The file is a Git LFS pointer. Run `git lfs pull`.");
  const container = findUnsupportedContainer(path, head, tail);
  if (container)
    return isNamed || !isDataArchive(path, isTestData) ? createUnsupportedError(container) : undefined;
  if (isTestData) return undefined;
  if (text.startsWith("!<thin>\n"))
    return new InputError(
      "unsupported",
      "The file is a thin archive, which only lists its object files. Pass those instead.",
    );

  const isCandidate = isCode ? !METADATA_FILE_NAME.test(basename(path)) : isNamed;
  if (!isCandidate) return undefined;
  const isCorrupt = isCode && isCorruptByExtension(file, head);
  if (/^\xff\xfe|^\xfe\xff/.test(text) && (isNamed || isCorrupt || /\.ptx$/i.test(path)))
    return new InputError(
      "unsupported",
      "The file is UTF-16 text, which no CUDA tool reads. Save it as UTF-8.",
    );
  if (isCode && ERROR_PAGE.test(text))
    return new InputError(
      "damaged",
      "The file is an HTML or XML page, such as a server's error response. Download it again.",
    );
  if (!isCorrupt && !(isNamed && head.length === 0)) return undefined;
  if (head.length < 16)
    return new InputError(
      "truncated",
      `The file has only ${formatCount(head.length, "byte")}. ${REPLACE_FILE_HINT}`,
    );
  const signature = Buffer.from(head, "latin1").toString("hex", 0, 8);
  return new InputError(
    "damaged",
    `Invalid signature for a file of this extension: found bytes ${signature}. ${REPLACE_FILE_HINT}`,
  );
}
