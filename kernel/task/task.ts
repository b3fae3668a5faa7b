/** A Harbor task folder, read and checked. */
export interface Task {
  /** `[task].name`, else the folder's name. */
  name: string;
  dir: string;
  /** Covers every file in the folder. */
  hash: string;
  /** `[metadata].family`, else the name. Tasks of one family are one unit of evidence and share a split. */
  family: string;
  /** As the agent sees it, without canary lines. */
  instruction: string;
  agentTimeoutSeconds: number;
  skillsDir?: string;
  hasSolution: boolean;
  hasTests: boolean;
  /** `[metadata]`. Lorimer reads `family`, `embedded` and `synthesized_tests`. */
  metadata: Record<string, unknown>;
}
