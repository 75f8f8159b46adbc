// The findings as the daemon last gave them, kept file by file.

import type { FileFindings, Finding } from "./protocol";

const SEVERITIES = ["error", "warning", "note"];

export class Findings {
  private readonly files = new Map<string, FileFindings>();

  /** Gives the paths whose findings may differ now. */
  apply(files: readonly FileFindings[], full: boolean): string[] {
    const changed = new Set(full ? this.files.keys() : []);
    if (full) this.files.clear();
    for (const file of files) {
      changed.add(file.path);
      if (file.findings.length > 0) this.files.set(file.path, file);
      else this.files.delete(file.path);
    }
    return [...changed];
  }

  in(path: string): Finding[] {
    return this.files.get(path)?.findings ?? [];
  }

  /** In the order of `lacuna check`. */
  bestFirst(): Finding[] {
    const byPath = [...this.files.values()].sort((left, right) => (left.path < right.path ? -1 : 1));
    const weighed = byPath.flatMap(({ findings, ranks }) =>
      findings.map((finding, index) => {
        const tier = Number(finding.baselined) * SEVERITIES.length + SEVERITIES.indexOf(finding.severity);
        return { finding, weight: tier * 256 + (ranks[index] ?? 0) };
      }),
    );
    return weighed.sort((left, right) => left.weight - right.weight).map(({ finding }) => finding);
  }
}
