"""The protoc plugin that writes the wrapper classes and the reference page."""
