/**
 * Where an entry's idea comes from, and the effect that its authors report, in points of Terminal-Bench 2.0.
 * Each figure is for their code and their model, and most are for more than the one mechanism.
 *
 * - ModularRSI: its paper's single-module table, and github.com/IQuestLab/ModularRSI. It evolved on other tasks.
 * - Terminus-KIRA: github.com/krafton-ai/KIRA, with the figures of Table 7 of the Meta-Harness paper.
 * - Meta-Harness: arXiv 2603.28052. It searched on the tasks that it reports, and its 74.7 is the leaderboard's.
 * - AHE: arXiv 2604.25850, as third-party summaries give it. It too searched on the tasks that it reports.
 * - LangChain: langchain.com/blog/improving-deep-agents-with-harness-engineering.
 */
export const PUBLISHED = {
  modularLoop: "ModularRSI: 47.57 to 50.56 for its whole evolved loop module, with DeepSeek-V4-Flash-Preview.",
  modularTools: "ModularRSI: 47.57 to 50.19 for its whole evolved tool module, with DeepSeek-V4-Flash-Preview.",
  modularCompletion:
    "ModularRSI: 47.57 to 49.44 for its whole evolved completion module, with DeepSeek-V4-Flash-Preview.",
  kira: "Terminus-KIRA: 74.7 for the whole harness against 62.9 for Terminus 2, with Claude Opus 4.6.",
  metaHarness: "Meta-Harness: 74.7 to 76.4 for this addition to Terminus-KIRA, with Claude Opus 4.6.",
  aheTool: "AHE: 69.7 to 73.0 for its whole evolved shell tool, with GPT-5.4.",
  aheMiddleware: "AHE: 69.7 to 71.9 for its whole evolved middleware, with GPT-5.4.",
  langChain: "LangChain: 52.8 to 66.5 for all of its changes together, with GPT-5.2-Codex.",
  langChainEffort: "LangChain: 63.6 at high effort throughout and 66.5 with effort by phase, with GPT-5.2-Codex.",
} as const;
