// `Intl` for strings and numbers.

import "./intl.js";
