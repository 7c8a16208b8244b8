async () => {
  const row = JSON.parse('{"id":9007199254740993,"price":1.10}', (k, v, context) =>
    typeof v === "number" ? context.source : v,
  );
  return [row, JSON.stringify({ id: JSON.rawJSON(row.id) })];
};
