async () => {
  const order = { lines: [{ qty: 1 }], note: null };
  const draft = structuredClone(order);
  draft.lines[0].qty = 9;
  return [order, draft];
};
