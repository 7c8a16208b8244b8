async () => {
  const keys = [];
  const order = JSON.parse('{"b":[1,{"c":2}],"7":null,"a":"x"}', (k, v) => {
    keys.push(k);
    return v ?? undefined;
  });
  return { keys, order };
};
