async () => {
  const bytes = Uint8Array.of(65, 0xff, 0xe2, 0x82, 66);
  const lenient = new TextDecoder().decode(bytes.buffer);
  try {
    return [new TextDecoder("utf-8", { fatal: true }).decode(bytes)];
  } catch (e) {
    return [lenient, e.name];
  }
};
