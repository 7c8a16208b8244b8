// `Intl.DateTimeFormat` and the date methods that use it.

import "./intl.js";
