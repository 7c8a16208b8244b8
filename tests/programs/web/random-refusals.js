async () => {
  return [new Float64Array(2), new Uint8Array(65537), new Uint8Array(65536)].map((a) => {
    try {
      return crypto.getRandomValues(a).length;
    } catch (e) {
      return e.name;
    }
  });
};
