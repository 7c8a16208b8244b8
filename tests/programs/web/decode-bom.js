async () => {
  const csv = Uint8Array.of(0xef, 0xbb, 0xbf, 105, 100);
  return [false, true].map((ignoreBOM) => new TextDecoder("utf8", { ignoreBOM }).decode(csv).length);
};
