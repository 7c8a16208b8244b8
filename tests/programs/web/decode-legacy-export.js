async () => {
  return [
    ["latin1", [90, 111, 235]],
    ["utf-16le", [255, 254, 65, 0, 172, 32]],
  ].map(([label, b]) => {
    const d = new TextDecoder(label);
    return [d.encoding, d.decode(new Uint8Array(b))];
  });
};
