async () => {
  return ["sku-AB", "SKU-AB", "sku-ab"].map((code) => /^(?i:sku)-[A-Z]+$/.test(code));
};
