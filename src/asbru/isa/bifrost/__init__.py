"""The Bifrost architecture: Mali-G71, G72, G31, G51, G52 and G76."""
