async () => {
  const fee = { [Symbol.toPrimitive]: (hint) => (hint === "string" ? "$5.00" : 5) };
  return [`${fee}`, fee * 2, fee + 1, fee > 4, "10" < "9", "0" == false, null >= 0];
};
