// Version 1.17.0 is the last whose installation downloads nothing. It was published without its types.
declare module "onnxruntime-node" {
  export class Tensor {
    constructor(type: "int64", data: BigInt64Array, dims: number[]);
  }
  export class InferenceSession {
    static create(model: Uint8Array, options: { intraOpNumThreads: number }): Promise<InferenceSession>;
    inputNames: string[];
    outputNames: string[];
    run(feeds: Record<string, Tensor>): Promise<Record<string, { data: Float32Array; dims: number[] }>>;
  }
}
