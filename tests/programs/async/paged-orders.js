async () => {
  async function* pages() {
    for (let p = 0; p < 3; p++) yield* await Promise.resolve([p * 2, p * 2 + 1]);
  }
  return [await Array.fromAsync(pages(), (id) => `o${id}`), await Array.fromAsync([Promise.resolve(1), 2])];
};
