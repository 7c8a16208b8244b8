async () => {
  const worker = { name: "Ada", id: 12n, pay: { name: "base", ssn: 1 } };
  return [
    JSON.stringify(worker, ["pay", "name"]),
    JSON.stringify(worker, (k, v) => (k === "ssn" ? undefined : typeof v === "bigint" ? `${v}` : v)),
  ];
};
