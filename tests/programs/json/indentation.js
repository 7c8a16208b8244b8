async () => {
  const order = { id: 1, lines: [{ sku: "a" }, []], meta: {} };
  return [2, "\t", 20].map((gap) => JSON.stringify(order, null, gap));
};
