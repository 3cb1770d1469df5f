import { formatList, quoteString } from "./text.ts";

/** Computes the Damerau-Levenshtein distance: a transposition of adjacent characters counts as one edit. */
function computeEditDistance(a: string, b: string): number {
  let secondPreviousRow: number[] = [];
  let previousRow = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const isTransposed = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] && i > 1 && j > 1;
      row[j] = Math.min(
        previousRow[j]! + 1,
        row[j - 1]! + 1,
        previousRow[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1),
        isTransposed ? secondPreviousRow[j - 2]! + 1 : Infinity,
      );
    }
    [secondPreviousRow, previousRow] = [previousRow, row];
  }
  return previousRow[b.length]!;
}

/** Returns up to three `candidates` at the smallest edit distance from `typo`, if that distance is small. */
export function findClosestMatches(typo: string, candidates: Iterable<string>): string[] {
  if (typo.length > 200) return [];
  let maxDistance = typo.length <= 4 ? 1 : typo.length <= 12 ? 2 : 3;
  let matches: string[] = [];
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typo.length) > maxDistance) continue;
    const distance = computeEditDistance(typo.toLowerCase(), candidate.toLowerCase());
    if (distance < maxDistance) [maxDistance, matches] = [distance, []];
    if (distance === maxDistance) matches.push(candidate);
  }
  return matches.slice(0, 3);
}

/** Returns a sentence with a leading space to append to a message, or "" if `suggestions` is empty. */
export function formatSuggestions(suggestions: readonly string[]): string {
  return suggestions.length === 0 ? "" : ` Did you mean ${formatList(suggestions, "or")}?`;
}

/** Describes a `key` that the object `label` does not take, with the nearest of `validKeys`, or else all of them. */
export function describeUnknownKey(label: string, key: string, validKeys: readonly string[]): string {
  const hint =
    formatSuggestions(findClosestMatches(key, validKeys)) || ` The valid keys are ${formatList(validKeys)}.`;
  return `${label} has no ${quoteString(key)}.${hint}`;
}
