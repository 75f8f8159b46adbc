// The parts of the daemon's answers that the extension uses. `openapi.json` has them in full.

export interface Address {
  url: string;
  token: string;
  page: string;
}

export type Severity = "error" | "warning" | "note";

export interface Finding {
  id: string;
  kind: string;
  severity: Severity;
  subject: string;
  /** From the project root. */
  path: string;
  /** Both count from 1, and columns count code points. */
  line: number;
  column: number;
  message: string;
  remedy: string;
  baselined: boolean;
}

export interface FileFindings {
  path: string;
  findings: Finding[];
  /** Index for index. Within a severity, lower comes first. */
  ranks: number[];
}

export interface Changes {
  revision: string;
  /** These are all the files, and not only those that changed. */
  full?: boolean;
  files?: FileFindings[];
  /** Why there are no findings now. */
  error?: string;
}

export interface Status {
  root: string;
  problem: string | null;
}

export interface Fix {
  title: string;
  /** Of the text that the edit is for. */
  sha256: string;
  line: number;
  column: number;
  insert: string;
}
