"""Every patch to another library, and every use of a private API."""
