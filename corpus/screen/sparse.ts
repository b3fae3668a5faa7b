/** A weight for each term that a text has. */
export type Terms = ReadonlyMap<string, number>;

/** Indexes `documents`, and gives a function from a query to its dot product with each of them. */
export function sparseIndex(documents: readonly Terms[]): (query: Terms) => Float32Array {
  const postings = new Map<string, { holders: number[]; weights: number[] }>();
  for (const [holder, terms] of documents.entries()) {
    for (const [term, weight] of terms) {
      const posting = postings.get(term);
      if (!posting) postings.set(term, { holders: [holder], weights: [weight] });
      posting?.holders.push(holder);
      posting?.weights.push(weight);
    }
  }
  return (query) => {
    const products = new Float32Array(documents.length);
    for (const [term, weight] of query) {
      const { holders = [], weights = [] } = postings.get(term) ?? {};
      for (let i = 0; i < holders.length; i++) {
        const holder = holders[i] as number;
        products[holder] = (products[holder] as number) + weight * (weights[i] as number);
      }
    }
    return products;
  };
}

/** Scaled to length 1, so that a dot product is a cosine. */
export function unitTerms(weights: readonly (readonly [string, number])[]): Terms {
  const length = Math.sqrt(weights.reduce((total, [, weight]) => total + weight * weight, 0)) || 1;
  return new Map(weights.map(([term, weight]) => [term, weight / length]));
}
