// LanceDB takes these only from the environment, and reads the first as it loads: import this file before it.
process.env.LANCEDB_LOG ??= "off";
// Its defaults, 2 GB for each core, would have the text index of a large store fill the memory while it is built.
process.env.LANCE_FTS_PARTITION_SIZE ??= "128";
process.env.LANCE_FTS_NUM_SHARDS ??= "2";

export {};
