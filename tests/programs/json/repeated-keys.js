async () => {
  const row = JSON.parse('{"qty":1,"sku":"a","qty":2,"__proto__":{"x":1}}');
  return [Object.entries(row), String(row.x), JSON.stringify("\u2028\x7f\x00\b")];
};
