async () => {
  const field = new Uint8Array(6);
  const { read, written } = new TextEncoder().encodeInto("Zoë €9", field);
  return [read, written, new TextDecoder().decode(field.subarray(0, written))];
};
