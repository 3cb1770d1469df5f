// Content decides a file's format. Its name decides only whether a file that cannot be read is reported.

const COMPRESSION_SUFFIX = /\.(?:gz|bz2|xz|zstd?|lzma|lz4?|lzo|br|z|7z)$/i;
export const LIBRARY_NAME: RegExp = /\.(?:so(?:\.\d+)*|dll|pyd|node|cubin|fatbin|ptx)$/i;
const BINARY_OR_PACKAGE_NAME =
  /\.(?:a|lib|o|obj|exe|run|whl|conda|egg|jar|pyz|pex|zip|deb|rpm|cpio|tar|t[gx]z|tbz2?|tzst|bundle\.json)$/i;
/** Documents, tables and model weights, some of which are zip files. */
const DATA_NAME =
  /\.(?:txt|md|log|[ct]sv|arff|jsonl?|xml|html?|svgz?|pdf|g?pickle|pkl|joblib|np[yz]|pth?|ckpt|keras|docx|xlsx|pptx|od[pst]|epub)$/i;
const TEST_DIRECTORY = /(?:^|[/\\])(?:tests?|__tests__|test[-_]?data)[/\\]/i;

export function stripCompressionSuffix(path: string): string {
  return path.replace(COMPRESSION_SUFFIX, "");
}

/** Whether `path` names a shared library or a CUDA image, which may be compressed. */
export function isLibraryName(path: string): boolean {
  return LIBRARY_NAME.test(stripCompressionSuffix(path));
}

/** Whether `path` names any binary, image or package, which may be compressed. */
export function isCodeName(path: string): boolean {
  const name = stripCompressionSuffix(path);
  return LIBRARY_NAME.test(name) || BINARY_OR_PACKAGE_NAME.test(name);
}

/** Whether `relativePath`, which starts at the scanned directory or archive, is inside a test directory. */
export function isTestDataPath(relativePath: string): boolean {
  return TEST_DIRECTORY.test(relativePath);
}

/** Whether an unreadable archive at `path` is presumed to contain no device code. Test data is often corrupt on purpose. */
export function isDataArchive(path: string, isTestData: boolean): boolean {
  return isTestData ? !isLibraryName(path) : DATA_NAME.test(stripCompressionSuffix(path));
}
