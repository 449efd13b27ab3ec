// Each part of the page watches the server's state and sends it actions. None keeps a copy of its own.

import "./files.js";
import "./gestures.js";
import "./learning.js";
import "./options.js";
import "./strip.js";
import "./styles.js";
import { connect } from "./server.js";

connect();
