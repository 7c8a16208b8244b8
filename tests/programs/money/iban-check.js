async () => {
  return ["GB82WEST12345698765432", "DE89370400440532013001"].map((i) =>
    Number(BigInt((i.slice(4) + i.slice(0, 4)).replace(/[A-Z]/g, (c) => parseInt(c, 36))) % 97n),
  );
};
