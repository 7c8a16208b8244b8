async () => {
  return [20, 20.5, 19.999, 0].map((price) =>
    price.toLocaleString("en-GB", { style: "currency", currency: "GBP", trailingZeroDisplay: "stripIfInteger" }),
  );
};
