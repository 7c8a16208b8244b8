async () => {
  const line = "Total: AMOUNT (AMOUNT)";
  return [
    ...["$$5", "$&!", "$1", "$`"].map((r) => line.replaceAll("AMOUNT", r)),
    "Doe, Jo".replace(/(?<last>\w+), (\w+)/, "$2 $<last>"),
  ];
};
