/** Hears how far a long job has come. */
export type Progress = (label: string, done: number, total: number) => void;
